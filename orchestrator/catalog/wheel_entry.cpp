#include "catalog/wheel_entry.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "facts/frameworks.hpp"
#include "facts/libraries.hpp"
#include "specs/package_requirement.hpp"

namespace envmatrix::catalog {
namespace {

constexpr int machine_x86_64 = 62;
const Strings kind_names = {"library", "program", "object"};

bool is_gpu_library(const std::string& name) {
  return facts::library_family(name) != nullptr || facts::framework_of_library(name) != nullptr;
}

bool is_of_framework(const std::string& path) {
  return std::ranges::any_of(facts::frameworks(), [&](const facts::Framework& framework) {
    return has(framework.folders, split(path, '/').front()) &&
           (starts_with_any(file_name(path), framework.entry_files) ||
            starts_with_any(file_name(path), framework.kernel_files));
  });
}

bool bears_on_verdict(const std::string& path, const Binary& binary) {
  const std::string name(file_name(path));
  return !binary.fatbins.empty() || is_gpu_library(name) || is_of_framework(path) ||
         name == "ptxas" || name == "nvcc" || !binary.torch_imports.empty() ||
         std::ranges::any_of(binary.needed, is_gpu_library);
}

// "compute_70@65", with "z" if it is packed with zstd and "n" if it is of the new ABI.
std::string image_word(const GpuImage& image) {
  std::string word = image.name();
  if (image.ptx_version != 0) word += fmt::format("@{}", image.ptx_version);
  if (image.zstd || image.new_abi)
    word += fmt::format(":{}{}", image.zstd ? "z" : "", image.new_abi ? "n" : "");
  return word;
}

GpuImage image_from(const std::string& word) {
  static const RE2 form(R"((sm|compute)_(\d+)([af]?)(?:@(\d+))?(?::(z?n?))?)");
  GpuImage image;
  std::string kind;
  std::string suffix;
  std::string ptx;
  std::string marks;
  if (!RE2::FullMatch(word, form, &kind, &image.arch.number, &suffix, &ptx, &marks))
    throw std::invalid_argument("the catalog is damaged at " + word);
  image.kind = kind == "sm" ? CodeKind::sass : CodeKind::ptx;
  image.suffix = suffix[0];
  image.ptx_version = static_cast<int>(parse_integer(ptx).value_or(0));
  image.zstd = contains(marks, "z");
  image.new_abi = contains(marks, "n");
  return image;
}

std::string binary_lines(const std::string& path, const Binary& binary,
                         const std::set<std::string>& kept_names) {
  std::string text =
      fmt::format("{} {}\n", kind_names.at(static_cast<size_t>(binary.kind)), path.substr(1));
  const auto add = [&](std::string_view key, const Strings& words) {
    if (!words.empty()) text += fmt::format(" {} {}\n", key, join(words, " "));
  };
  if (!binary.soname.empty() && binary.soname != file_name(path)) add("soname", {binary.soname});
  Strings needed = binary.needed;
  std::erase_if(needed, [&](const std::string& name) {
    return !is_gpu_library(name) && !kept_names.contains(name);
  });
  add("needs", needed);
  // Build machines leave folders of their own in a search path.
  const auto within_packages = [&](Strings folders) {
    std::erase_if(folders, [&](const std::string& folder) {
      return needed.empty() || !folder.starts_with('$') || contains(folder, "_solib_");
    });
    return folders;
  };
  add("rpath", within_packages(binary.rpath));
  add("runpath", within_packages(binary.runpath));
  Strings traits;
  if (binary.python_module) traits.emplace_back("python-module");
  if (binary.holds_vendor_code) traits.emplace_back("vendor-code");
  if (!binary.torch_imports.empty()) traits.emplace_back("calls-torch");
  add("is", traits);
  for (const FatbinGroup& group : binary.fatbins) {
    Strings words = {fmt::format("{} {} {}", group.count, group.bytes, group.ptx_bytes)};
    for (const GpuImage& image : group.images) words.push_back(image_word(image));
    add(group.leads ? "first" : "fatbins", words);
  }
  return text;
}

void read_binary_line(const std::string& key, const Strings& words, Binary& binary) {
  if (key == "soname") binary.soname = words.at(0);
  if (key == "needs") binary.needed = words;
  if (key == "rpath") binary.rpath = words;
  if (key == "runpath") binary.runpath = words;
  if (key == "is") {
    binary.python_module = has(words, "python-module");
    binary.holds_vendor_code = has(words, "vendor-code");
    // Which symbols is not kept. With no exports to hold them against, only their presence counts.
    if (has(words, "calls-torch")) binary.torch_imports = {""};
  }
  if (key != "first" && key != "fatbins") return;
  FatbinGroup group = {
      {}, std::stoull(words.at(0)), std::stoull(words.at(1)), std::stoull(words.at(2))};
  group.leads = key == "first";
  for (size_t i = 3; i < words.size(); ++i) group.images.push_back(image_from(words[i]));
  binary.fatbins.push_back(std::move(group));
}

}  // namespace

std::string write_wheel_entry(const FileTree& wheel) {
  std::set<std::string> kept_names;
  for (const auto& [path, node] : wheel.nodes()) {
    const Binary* binary = std::get_if<Binary>(&node);
    if (binary == nullptr) continue;
    if (!binary->damage.empty())
      throw std::invalid_argument(fmt::format("{} cannot be read: {}", path, binary->damage));
    if (bears_on_verdict(path, *binary))
      kept_names.insert({std::string(file_name(path)), binary->soname});
  }
  std::string text;
  for (const auto& [path, node] : wheel.nodes()) {
    const Binary* binary = std::get_if<Binary>(&node);
    if (binary != nullptr && bears_on_verdict(path, *binary))
      text += binary_lines(path, *binary, kept_names);
    if (!std::holds_alternative<Text>(node) || !path.ends_with(".py")) continue;
    text += fmt::format("text {}\n", path.substr(1));
    for (const std::string& line : split(std::get<Text>(node).content, '\n')) {
      if (contains(line, "version") || line.starts_with("cuda"))
        text += fmt::format(" line {}\n", line);
    }
  }
  return text;
}

FileTree read_wheel_entry(std::string_view wheel_name, std::string_view entry) {
  std::vector<std::pair<std::string, FileNode>> files;
  for (const std::string& indented : split(entry, '\n')) {
    const std::string_view line = trim(indented);
    const std::string key(line.substr(0, line.find(' ')));
    const std::string rest(trim(line.substr(key.size())));
    if (const auto kind = std::ranges::find(kind_names, key); kind != kind_names.end()) {
      files.emplace_back(rest, Binary{static_cast<BinaryKind>(kind - kind_names.begin()),
                                      machine_x86_64, std::string(file_name(rest))});
    } else if (key == "text") {
      files.emplace_back(rest, Text());
    } else if (key == "line" && !files.empty()) {
      std::get<Text>(files.back().second).content += rest + "\n";
    } else if (!files.empty()) {
      read_binary_line(key, split(rest, ' '), std::get<Binary>(files.back().second));
    }
  }
  FileTree tree;
  for (auto& [path, node] : files) tree.add(path, std::move(node));
  const specs::WheelName name(wheel_name);
  add_package_metadata(tree, name.package, name.version);
  return tree;
}

void add_package_metadata(FileTree& tree, const std::string& name, const std::string& version) {
  std::string record;
  for (const auto& [path, node] : tree.nodes()) {
    if (contains(file_name(path), ".so")) record += path.substr(1) + ",\n";
  }
  const std::string folder = fmt::format("/{}.dist-info/", name);
  tree.add(folder + "METADATA", Text{fmt::format("Name: {}\nVersion: {}\n", name, version)});
  tree.add(folder + "RECORD", Text{record});
}

}  // namespace envmatrix::catalog
