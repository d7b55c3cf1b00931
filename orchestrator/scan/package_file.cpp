#include "scan/package_file.hpp"

#include <re2/re2.h>

#include "scan/bytes.hpp"
#include "scan/file_scan.hpp"
#include "scan/packages.hpp"
#include "scan/tar.hpp"
#include "scan/zip.hpp"

namespace envmatrix::scan {
namespace {

std::string installed_path(std::string name) {
  static const RE2 data_folder(R"(^[^/]+\.data/(purelib|platlib)/)", RE2::Latin1);
  RE2::Replace(&name, data_folder, "");
  return clean_path(name);
}

// Runs `read` on the member's bytes, and names the member in any error.
template <typename Read>
void with_member(const InputFile& file, const ZipMember& member, Read read) {
  try {
    read(*open_zip_member(file, member));
  } catch (const MalformedData& error) {
    throw MalformedData(member.name + ": " + error.what());
  }
}

}  // namespace

bool is_conda_package(const fs::path& path) {
  return path.native().ends_with(".conda") || path.native().ends_with(".tar.bz2");
}

FileTree scan_wheel(const fs::path& path) {
  const InputFile file(path);
  FileTree tree;
  ArchiveBudget budget;
  budget.add_packed(file.size());
  for (const ZipMember& member : read_zip_directory(file)) {
    const std::string name = installed_path(member.name);
    if (name.ends_with('/') || !worth_opening(name)) continue;
    budget.add_name(name);
    budget.add_expanded(member.size);
    with_member(file, member, [&](ByteSource& source) {
      StreamReader reader(source, member.size);
      if (std::optional<FileNode> node = scan_file(name, reader)) {
        budget.keep(*node);
        tree.add(name, std::move(*node));
      }
    });
  }
  return tree;
}

void read_conda_package(const fs::path& path, const TarVisitor& visit) {
  const InputFile file(path);
  if (file.read_at(0, 2) != "PK") {
    FileSource source(file);
    read_tar(source, visit);
    return;
  }
  for (const ZipMember& member : read_zip_directory(file)) {
    if (member.name.ends_with(".tar.zst"))
      with_member(file, member, [&](ByteSource& source) { read_tar(source, visit); });
  }
}

FileTree scan_conda_package(const fs::path& path) {
  FileTree tree;
  read_conda_package(path, [&](TarEntry entry, ByteSource& content) {
    if (entry.path == "/info/index.json") entry.path = "/conda-meta/index.json";
    if (!is_below(entry.path, "/info")) scan_tar_entry(entry, content, tree);
  });
  const Text* index = tree.find<Text>("/conda-meta/index.json");
  if (index == nullptr)
    throw NotCondaPackage("it is not a conda package: it has no info/index.json");
  Text record = *index;
  tree.remove("/conda-meta");
  for (const auto& [name, node] : tree.nodes()) {
    if (std::holds_alternative<Binary>(node)) record.content += "File: " + name.substr(1) + "\n";
  }
  const std::string name = header_value(record, "Name");
  tree.add("/conda-meta/" + replace_all(name, "/", "-") + ".json", std::move(record));
  return tree;
}

}  // namespace envmatrix::scan
