#include "stack/stack.hpp"

#include "stack/active_sites.hpp"
#include "stack/roles.hpp"
#include "stack/stack_versions.hpp"

namespace envmatrix::stack {

const InstalledFramework* Stack::gpu_framework() const {
  return !frameworks.empty() && frameworks.front().has_gpu_code ? &frameworks.front() : nullptr;
}

const InstalledFramework* Stack::framework_named(std::string_view name) const {
  const auto found = std::ranges::find_if(
      frameworks, [&](const InstalledFramework& one) { return one.facts->name == name; });
  return found == frameworks.end() ? nullptr : &*found;
}

const InstalledFramework* Stack::extended_framework() const {
  const auto found = std::ranges::find_if(
      frameworks, [](const InstalledFramework& one) { return one.facts->has_cxx_extensions; });
  return found == frameworks.end() ? nullptr : &*found;
}

std::string Stack::shown(const std::string& path) {
  const std::string site = site_of(path);
  return site.empty() && parent_folder(path) != "/" ? path : path.substr(site.size() + 1);
}

Stack analyse(const Inventory& inventory, const Demands& demands) {
  Stack stack;
  stack.inventory = &inventory;
  stack.demands = demands;
  stack.sites = active_sites(inventory);
  stack.python = python_for(inventory, stack.sites);
  assign_roles(stack);
  stack.nvcc = find_compiler(stack, "nvcc");
  stack.ptxas = find_compiler(stack, "ptxas");
  settle_cuda_versions(stack);
  return stack;
}

std::vector<const Subject*> files_of_module(const Stack& stack, const std::string& module) {
  const std::string inner = "/" + replace_all(module, ".", "/");
  std::vector<const Subject*> files;
  for (const Subject& subject : stack.subjects) {
    const std::string path = "/" + Stack::shown(subject.path);
    const bool named = site_of(subject.path).empty()
                           ? contains_any(path, {inner + ".", inner + "/"})
                           : path.starts_with(inner + ".") || path.starts_with(inner + "/");
    if (named && subject.role != Role::vendor) files.push_back(&subject);
  }
  return files;
}

std::map<std::string, std::string> package_versions(const Stack& stack) {
  std::map<std::string, std::string> versions;
  for (const Package& package : stack.inventory->packages) {
    if (package.site.empty()) continue;
    const std::string site = site_of(package.site + "/");
    if (site.empty() || has(stack.sites, site)) versions.try_emplace(package.name, package.version);
  }
  for (const Package& package : stack.inventory->packages) {
    if (package.site.empty()) versions.try_emplace(package.name, package.version);
  }
  return versions;
}

}  // namespace envmatrix::stack
