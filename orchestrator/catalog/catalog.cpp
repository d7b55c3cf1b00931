#include "catalog/catalog.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <stdexcept>

#include "catalog/wheel_entry.hpp"
#include "facts/architecture_list.hpp"
#include "facts/frameworks.hpp"
#include "facts/toolkits.hpp"
#include "scan/packages.hpp"
#include "util/once.hpp"
#include "util/resources.hpp"

namespace envmatrix::catalog {
namespace {

using Blocks = std::vector<std::pair<std::string_view, std::string_view>>;

// Each unindented line, with the indented ones below it.
Blocks blocks_of(std::string_view text) {
  Blocks blocks;
  for (size_t at = 0; at < text.size();) {
    const size_t body = std::min(text.find('\n', at), text.size());
    size_t end = body;
    while (end + 1 < text.size() && text[end + 1] == ' ') end = text.find('\n', end + 1);
    if (text[at] != '#')
      blocks.emplace_back(text.substr(at, body - at), text.substr(body, end - body));
    at = std::min(end, text.size()) + 1;
  }
  return blocks;
}

std::vector<Strings> rows_of(std::string_view table) {
  std::vector<Strings> rows;
  for (const std::string& line : split(resource(table), '\n')) {
    if (!line.starts_with('#')) rows.push_back(split(line, '\t'));
  }
  return rows;
}

std::string_view wheel_entry(const std::string& wheel) {
  static const Blocks blocks = blocks_of(resource("data/catalog/wheels.txt"));
  static const std::map<std::string_view, std::string_view> entries(blocks.begin(), blocks.end());
  return entries.at(wheel);
}

Build read_build(std::string_view heading, std::string_view body) {
  const Strings requirements = split(heading, ' ');
  const std::string& first = requirements.front();
  const facts::Framework* framework =
      facts::framework_of_package(first.substr(0, first.find_first_of("[=")));
  if (framework == nullptr) throw std::invalid_argument("no framework is installed as " + first);
  Build build = {.framework = framework->name,
                 .version = first.substr(first.rfind('=') + 1),
                 .requirements = requirements};
  for (const std::string& line : split(body, '\n')) {
    const Strings words = split(line, ' ');
    if (words.at(0) == "python") build.python = words.at(1);
    if (words.at(0) == "pythons") build.pythons.assign(words.begin() + 1, words.end());
    if (words.at(0) == "wheel") build.wheels.push_back(words.at(1));
    if (words.at(0) == "unresolved") build.resolved = false;
  }
  return build;
}

// framework, versions, channel, CUDA, architectures, source.
void add_declared(const Strings& row, std::vector<Build>& builds) {
  static const std::map<std::string, Channel> channels = {{"pypi", Channel::pypi},
                                                          {"index", Channel::index},
                                                          {"conda", Channel::conda},
                                                          {"withdrawn", Channel::withdrawn}};
  for (const std::string& version : split(row.at(1), ' ')) {
    Build build = {.framework = row.at(0),
                   .version = version,
                   .origin = Origin::declared,
                   .channel = channels.at(row.at(2)),
                   .cuda = Version(row.at(3)),
                   .code = facts::parse_architectures(row.at(4))};
    build.requirements = {fmt::format("{}=={}", build.framework, version)};
    const std::string& index = facts::framework_of_package(build.framework)->index;
    const std::string tag = "cu" + replace_all(row.at(3), ".", "");
    if (!index.empty() && build.channel != Channel::conda) build.requirements[0] += "+" + tag;
    if (!index.empty() && build.channel == Channel::index) build.index = index + tag;
    const auto sibling = std::ranges::find_if(builds, [&](const Build& other) {
      return other.framework == build.framework && other.version == version;
    });
    if (sibling != builds.end()) build.pythons = sibling->pythons;
    builds.push_back(std::move(build));
  }
}

std::vector<OfficialImage> read_images() {
  static const RE2 cuda_alone(R"(nvidia/cuda:(\d+\.\d+)[\d.]*-cudnn(\d?)-.*)");
  std::map<std::string, RE2> patterns;
  for (const facts::Framework& framework : facts::frameworks()) {
    if (!framework.image.empty()) patterns.try_emplace(framework.name, framework.image);
  }
  std::vector<OfficialImage> images;
  for (const Strings& row : rows_of("data/catalog/images.tsv")) {
    const std::string& reference = row.at(0);
    OfficialImage image = {reference, "", "", {}, {}, contains(reference, "-devel")};
    std::string cuda;
    for (const auto& [framework, pattern] : patterns) {
      if (RE2::FullMatch(reference, pattern, &image.version, &cuda)) image.framework = framework;
    }
    if (std::string cudnn; RE2::FullMatch(reference, cuda_alone, &cuda, &cudnn)) {
      // The tags lost the number when cuDNN 9 came.
      image.cudnn_major = static_cast<int>(parse_integer(cudnn).value_or(9));
    } else if (image.framework.empty()) {
      throw std::invalid_argument("the catalog does not know images like " + reference);
    }
    image.cuda = Version::parse(cuda);
    images.push_back(std::move(image));
  }
  return images;
}

std::string nominal_file(const Build& build) {
  const facts::Framework& facts = *facts::framework_of_package(build.framework);
  return fmt::format("{}/{}so", facts.folders.front(), facts.kernel_files.front());
}

FileTree declared_files(const Build& build) {
  const facts::Toolkit* toolkit = build.cuda ? facts::toolkit_of(*build.cuda) : nullptr;
  FatbinGroup group = facts::unread_code(build.code, build.cuda);
  for (GpuImage& image : group.images) {
    if (image.kind == CodeKind::ptx && toolkit != nullptr) image.ptx_version = toolkit->ptx_version;
  }
  FileTree files;
  const bool for_cpu = !build.cuda && build.code.empty();
  files.add(nominal_file(build), for_cpu ? Binary() : Binary{.fatbins = {group}});
  const Strings& build_files = facts::framework_of_package(build.framework)->build_files;
  if (build.cuda && !build_files.empty())
    files.add(build_files.front(), Text{fmt::format("cuda = '{}'\n", build.cuda->text())});
  add_package_metadata(files, build.framework, build.version);
  return files;
}

}  // namespace

const std::vector<Build>& catalog_builds() {
  static const std::vector<Build> all = [] {
    std::vector<Build> builds;
    for (const auto& [heading, body] : blocks_of(resource("data/catalog/builds.txt")))
      builds.push_back(read_build(heading, body));
    for (const Strings& row : rows_of("data/catalog/declared.tsv")) add_declared(row, builds);
    return builds;
  }();
  return all;
}

const std::vector<OfficialImage>& official_images() {
  static const std::vector<OfficialImage> all = read_images();
  return all;
}

std::string wheel_sha256(const std::string& wheel) {
  constexpr std::string_view key = " sha256 ";
  constexpr size_t digits = 64;
  const std::string_view entry = wheel_entry(wheel);
  return std::string(entry.substr(entry.find(key) + key.size(), digits));
}

Inventory inventory_of(const Build& build) {
  static OncePerKey<FileTree> trees;
  Inventory inventory;
  if (build.origin != Origin::read) inventory.files.merge(declared_files(build), pending_site);
  for (const std::string& wheel : build.wheels) {
    const auto read = [&] { return read_wheel_entry(wheel, wheel_entry(wheel)); };
    inventory.files.merge(trees.get(wheel, read), pending_site);
  }
  scan::describe(inventory);
  return inventory;
}

void credit_build(const Build& build, CellResult& cell) {
  cell.origin = build.origin;
  if (build.origin == Origin::read) return;
  const std::string file = nominal_file(build);
  const std::string title(trim(build.framework + " " + build.version));
  if (auto code = cell.code.extract(file)) cell.code[title] = code.mapped();
  for (Finding& finding : cell.findings) {
    if (finding.subject == file) {
      finding.subject = build.framework;
      finding.subject_kind = SubjectKind::framework;
    }
    finding.detail = replace_all(finding.detail, file, title);
  }
}

}  // namespace envmatrix::catalog
