#include "prepare/host_prefix.hpp"

#include <re2/re2.h>

#include "facts/libraries.hpp"
#include "model/activation.hpp"
#include "scan/folder.hpp"
#include "scan/packages.hpp"

namespace envmatrix::prepare {
namespace {

void add_host_path(FileTree& files, const fs::path& path) {
  std::error_code absent;
  const fs::path real = fs::canonical(path, absent);
  if (absent) return;
  if (files.paths_from(real.native()).empty() ||
      (fs::is_regular_file(real) && !files.exists(real.native()))) {
    files.merge(scan::scan_folder(real), real.native());
  }
  if (real != path) files.add(path.native(), Link{real});
}

void add_cuda_libraries(FileTree& files, const fs::path& folder) {
  std::error_code absent;
  for (const auto& item : fs::directory_iterator(folder, absent)) {
    const std::string name = item.path().filename();
    const facts::LibraryFamily* family = facts::library_family(name);
    const bool wanted = family != nullptr && contains(name, ".so") &&
                        (family->importance != facts::Importance::driver || name == "libcuda.so.1");
    if (wanted) add_host_path(files, item.path());
  }
}

// A virtualenv may also import from the Python that it was made with.
void add_system_sites(FileTree& files, const fs::path& prefix) {
  static const RE2 home_line(R"((?m)^home *= *(.*))");
  static const RE2 version_line(R"((?m)^version(?:_info)? *= *(\d+\.\d+))");
  const Text* settings = files.find<Text>((prefix / "pyvenv.cfg").native());
  std::string home;
  std::string version;
  if (settings == nullptr || !contains(settings->content, "include-system-site-packages = true") ||
      !RE2::PartialMatch(settings->content, home_line, &home) ||
      !RE2::PartialMatch(settings->content, version_line, &version)) {
    return;
  }
  const fs::path base = fs::path(home).parent_path();
  for (const fs::path& site :
       {base / "lib" / ("python" + version) / "site-packages", base / "lib/python3/dist-packages",
        base / "local/lib" / ("python" + version) / "dist-packages"}) {
    add_host_path(files, site);
  }
  const fs::path program = fs::path(home) / ("python" + version);
  files.add(program.native(), Text());
  files.add((prefix / "bin/python3").native(), Link{program});
}

}  // namespace

Inventory prefix_inventory(const fs::path& prefix, const Variables& env) {
  const fs::path real = fs::canonical(prefix);
  Inventory inventory = {.extent = Extent::packages, .env = activated_variables(real, env)};
  FileTree& files = inventory.files;
  files.merge(scan::scan_folder(real), real.native());
  add_system_sites(files, real);
  inventory.user_folders = folders_in(inventory.env, "PYTHONPATH");
  append(inventory.user_folders, scan::editable_folders(files));
  for (std::string& folder : inventory.user_folders) {
    add_host_path(files, fs::absolute(folder));
    folder = files.resolve(fs::absolute(folder).native());
  }
  // A folder that is no Python environment is judged as the user's own.
  if (!fs::exists(real / "bin/python") && !fs::exists(real / "bin/python3") &&
      !fs::exists(real / "conda-meta")) {
    inventory.user_folders.push_back(real);
  }

  FileTree host;
  add_host_path(host, "/etc/ld.so.conf.d");
  Strings folders = folders_in(inventory.env, "LD_LIBRARY_PATH");
  append(folders, system_library_folders(host));
  for (const std::string& folder : folders) add_cuda_libraries(host, fs::absolute(folder));
  Strings tool_folders = program_folders(inventory);
  for (const std::string& home : folders_in(inventory.env, "CUDA_HOME"))
    tool_folders.push_back(home + "/bin");
  for (const std::string& folder : tool_folders) {
    for (const char* tool : {"nvcc", "ptxas"}) add_host_path(host, fs::absolute(folder) / tool);
  }
  host.merge(files);
  files = std::move(host);
  scan::describe(inventory);
  return inventory;
}

}  // namespace envmatrix::prepare
