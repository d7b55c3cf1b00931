#include "oci/sif_image.hpp"

#include <re2/re2.h>

#include "docker/apptainer.hpp"
#include "scan/folder.hpp"
#include "scan/packages.hpp"
#include "util/encoding.hpp"

namespace envmatrix::oci {
namespace {

const std::string scripts_folder = "/.singularity.d/env";

// Of a shell word in which quotes only group.
std::string value_of(re2::StringPiece word, const Variables& env) {
  static const RE2 piece(R"(\\(.)|\$\{(\w+)\}|\$(\w+)|"|(.))", RE2::Latin1);
  static const RE2 single_quoted("'([^']*)'", RE2::Latin1);
  std::string value;
  if (RE2::FullMatch(word, single_quoted, &value)) return value;
  for (std::string escaped, braced, bare, plain;
       RE2::Consume(&word, piece, &escaped, &braced, &bare, &plain);) {
    const auto variable = env.find(braced + bare);
    value.append(escaped).append(plain).append(variable != env.end() ? variable->second : "");
  }
  return value;
}

FileTree unpack_and_scan(const cache::SourceContext& context, const fs::path& file) {
  const Activity activity(context.progress, "reading " + file.string());
  const TemporaryFolder work(context.cache_folder / "tmp");
  const fs::path root = fs::canonical(work.path()) / "root";
  docker::run_apptainer({{"build", "--fix-perms", "--sandbox", root, file}}, work.path());
  FileTree files = scan::scan_folder(root, scan::Links::as_written);
  const fs::path scripts = root.string() + scripts_folder;
  std::error_code ignored;
  if (fs::canonical(scripts, ignored) != scripts) return files;  // absent, or a link that leads out
  for (const fs::directory_entry& item : fs::directory_iterator(scripts)) {
    if (item.is_symlink() || !item.is_regular_file()) continue;
    files.add(scripts_folder + "/" + item.path().filename().string(),
              Text{InputFile(item.path()).read_at(0, 1U << 20U)});
  }
  return files;
}

}  // namespace

void add_assignments(const std::string& script, Variables& env) {
  static const RE2 assignment(R"((?:export +)?([A-Za-z_]\w*)=(.*))", RE2::Latin1);
  // The form that an OCI image's variables are given.
  static const RE2 with_default(R"re("\$\{\w+:-(".*")\}")re", RE2::Latin1);
  for (const std::string& line : split(script, '\n')) {
    std::string name;
    std::string word;
    if (!RE2::FullMatch(std::string(trim(line)), assignment, &name, &word)) continue;
    RE2::FullMatch(std::string(word), with_default, &word);
    env[name] = value_of(word, env);
  }
}

ScannedInput read_sif(cache::SourceContext& context, const fs::path& file) {
  const std::string digest = "sha256:" + sha256_of_file(file);
  ScannedInput image = {{.files = context.inventories.get(
                             "sif-" + digest, [&] { return unpack_and_scan(context, file); }),
                         .extent = Extent::system,
                         .env = {{"PATH", join(program_folders({}), ":")}}},
                        digest};
  Inventory& inventory = image.inventory;
  for (const std::string& path : inventory.files.paths_from(scripts_folder + "/")) {
    // From 94 on they are Apptainer's own.
    const Text* script = inventory.files.find<Text>(path);
    if (script != nullptr && file_name(path) < "94")
      add_assignments(script->content, inventory.env);
  }
  scan::describe(inventory);
  return image;
}

}  // namespace envmatrix::oci
