#include "stack/active_sites.hpp"

#include <set>

#include "facts/frameworks.hpp"

namespace envmatrix::stack {
namespace {

bool is_gpu_software(const std::string& path, const std::string& site, const FileNode& node) {
  const Binary* binary = std::get_if<Binary>(&node);
  if (binary == nullptr) return false;
  return !binary->fatbins.empty() ||
         std::ranges::any_of(facts::frameworks(), [&](const facts::Framework& framework) {
           return is_below(path, site + "/" + framework.folders.front());
         });
}

}  // namespace

Strings active_sites(const Inventory& inventory) {
  std::set<std::string> all;
  std::set<std::string> with_gpu_software;
  for (const auto& [path, node] : inventory.files.nodes()) {
    const std::string site = site_of(path);
    if (site.empty() || contains(site, "/pkgs/")) continue;
    all.insert(site);
    if (!with_gpu_software.contains(site) && is_gpu_software(path, site, node))
      with_gpu_software.insert(site);
  }
  if (!inventory.python || inventory.python->program.empty()) return {all.begin(), all.end()};

  // Packages that are yet to be installed come first, as they will shadow the image's.
  Strings active;
  if (all.contains(std::string(pending_site))) active.emplace_back(pending_site);
  for (const std::string& site : all) {
    if (imports_from(inventory, *inventory.python, site)) add_once(active, site);
  }
  const bool found = std::ranges::any_of(
      active, [&](const std::string& site) { return with_gpu_software.contains(site); });
  if (found || with_gpu_software.empty()) return active;
  return {with_gpu_software.begin(), with_gpu_software.end()};
}

std::string python_for(const Inventory& inventory, const Strings& sites) {
  std::string on_path = inventory.python ? inventory.python->program : "";
  if (sites.empty() ||
      (inventory.python && imports_from(inventory, *inventory.python, sites.front()))) {
    return on_path;
  }
  const std::string beside = clean_path(prefix_of_site(sites.front()) + "/bin/python");
  return inventory.files.exists(beside) ? beside : on_path;
}

}  // namespace envmatrix::stack
