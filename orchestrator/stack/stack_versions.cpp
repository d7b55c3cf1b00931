#include "stack/stack_versions.hpp"

#include <re2/re2.h>

#include "facts/toolkits.hpp"
#include "stack/active_sites.hpp"

namespace envmatrix::stack {
namespace {

std::optional<Version> captured_version(const std::string& text, const RE2& pattern) {
  std::string version;
  if (!RE2::PartialMatch(text, pattern, &version)) return std::nullopt;
  return Version::parse(version);
}

int newest_ptx(const Binary& binary) {
  int newest = 0;
  for (const FatbinGroup& group : binary.fatbins) {
    // Statically linked libraries may come from another toolkit than the file's own kernels.
    if (binary.holds_vendor_code && !group.leads) continue;
    for (const GpuImage& image : group.images) newest = std::max(newest, image.ptx_version);
  }
  return newest;
}

// Keeps the one that says more: 12.4 over 12.
void refine(std::optional<Version>& known, const std::optional<Version>& other) {
  if (other && (!known || (known->size() == 1 && other->major() == known->major()))) known = other;
}

std::optional<Version> runtime_version(const Inventory& inventory, const std::string& path) {
  const std::optional<Version> version = version_of_library(inventory, path);
  // The soname of every CUDA 11 runtime ends in 11.0.
  const bool only_major =
      version && (version->size() == 1 || (version->size() == 2 && *version == Version(11, 0)));
  if (only_major) return Version(std::to_string(version->major()));
  return version ? std::optional(version->major_minor()) : std::nullopt;
}

void hold(Stack& stack, const std::optional<Version>& cuda) {
  if (!cuda) return;
  const auto same_major = [&](const Version& held) { return held.major() == cuda->major(); };
  if (cuda->size() == 1 && std::ranges::any_of(stack.held_cuda, same_major)) return;
  std::erase_if(stack.held_cuda,
                [&](const Version& held) { return held.size() == 1 && same_major(held); });
  add_once(stack.held_cuda, *cuda);
}

}  // namespace

const Package* package_of(const Inventory& inventory, const std::string& path) {
  for (const Package& package : inventory.packages) {
    if (has(package.files, path)) return &package;
  }
  return nullptr;
}

void read_declared_versions(const Inventory& inventory, InstalledFramework& framework) {
  static const RE2 own_version(R"(__version__ *= *['"]([^'"]+))");
  static const RE2 cuda(
      R"((?m)(?:^cuda(?:: *[\w\[\] |]+)?|cuda_version(?:_number)?'?\]?) *[=,:] *['"](\d+(?:\.\d+)?))");
  static const RE2 cudnn(R"(cudnn_version(?:_number)?'?\]? *[=,:] *['"](\d+))");
  static const RE2 cuda_in_name(R"(^[a-z]+-cuda(1\d|\d)(?:x|-|\d$))");
  for (const Package& package : inventory.packages) {
    if (!package.site.empty() && package.site != framework.site) continue;
    if (facts::framework_of_package(package.name) == framework.facts &&
        (framework.version.empty() || !package.site.empty())) {
      framework.version = package.version;
    }
    if (package.name.starts_with(framework.facts->name))
      refine(framework.cuda, captured_version(package.name, cuda_in_name));
  }
  for (const std::string& file : framework.facts->build_files) {
    const Text* text = inventory.files.find<Text>(framework.site + "/" + file);
    if (text == nullptr) continue;
    RE2::PartialMatch(text->content, own_version, &framework.version);
    refine(framework.cuda, captured_version(text->content, cuda));
    if (const auto version = captured_version(text->content, cudnn))
      framework.cudnn_major = version->major();
  }
}

std::optional<Version> cuda_of_binary(const Binary& binary) {
  std::optional<Version> cuda;
  for (const std::string& soname : binary.needed) refine(cuda, facts::cuda_of_runtime(soname));
  const int ptx = newest_ptx(binary);
  if (const facts::Toolkit* toolkit = ptx > 0 ? facts::first_toolkit_with_ptx(ptx) : nullptr)
    refine(cuda, toolkit->cuda);
  return cuda;
}

std::optional<Version> version_of_library(const Inventory& inventory, const std::string& path) {
  const std::optional<Version> in_name = facts::version_in_name(file_name(path));
  const Package* package = package_of(inventory, path);
  const bool vendor_package = package != nullptr && package->name.starts_with("nvidia-");
  return vendor_package && (!in_name || in_name->size() < 3)
             ? Version::parse_start(package->version)
             : in_name;
}

std::optional<VendorLibrary> find_compiler(const Stack& stack, const std::string& name) {
  static const RE2 versioned_folder(R"(/cuda-(\d+\.\d+)/)");
  const Inventory& inventory = *stack.inventory;
  Strings folders;
  for (const std::string& site : stack.sites) {
    if (name != "ptxas") break;  // frameworks look for it among the wheels first
    folders.push_back(site + "/nvidia/cuda_nvcc/bin");
    folders.push_back(site + "/nvidia/cu13/bin");
  }
  for (const std::string& home : folders_in(inventory.env, "CUDA_HOME"))
    folders.push_back(home + "/bin");
  append(folders, program_folders(inventory));
  folders.emplace_back("/usr/local/cuda/bin");
  for (const std::string& folder : folders) {
    const std::string path = clean_path(folder + "/" + name);
    if (!inventory.files.exists(path)) continue;
    std::optional<Version> version =
        captured_version(inventory.files.resolve(path), versioned_folder);
    for (const Package& package : inventory.packages) {
      const bool provides =
          package.site.empty()
              ? package.name == "cuda-nvcc" && site_of(path).empty()
              : package.name.starts_with("nvidia-cuda-nvcc") && is_below(path, package.site);
      if (provides) refine(version, Version::parse_start(package.version));
    }
    return VendorLibrary{path, version};
  }
  return std::nullopt;
}

void settle_cuda_versions(Stack& stack) {
  const Inventory& inventory = *stack.inventory;
  const auto runtime = stack.libraries.find("cudart");
  const std::optional<Version> in_use = runtime != stack.libraries.end()
                                            ? runtime_version(inventory, runtime->second.path)
                                            : std::nullopt;
  for (InstalledFramework& framework : stack.frameworks) {
    if (!framework.has_gpu_code) continue;
    refine(framework.cuda, in_use);
    refine(stack.cuda, framework.cuda);
    hold(stack, framework.cuda);
  }
  refine(stack.cuda, in_use);
  for (const auto& [path, node] : inventory.files.nodes()) {
    if (std::holds_alternative<Binary>(node) && facts::cuda_of_runtime(file_name(path)))
      hold(stack, runtime_version(inventory, path));
  }
  for (const std::string& declared : folders_in(inventory.env, "CUDA_VERSION")) {
    if (const auto version = Version::parse_start(declared)) hold(stack, version->major_minor());
  }
  if (stack.nvcc && stack.nvcc->version) hold(stack, stack.nvcc->version->major_minor());
  if (stack.cuda) return;
  for (const Subject& subject : stack.subjects) {
    if (subject.role == Role::unused) continue;
    const std::optional<Version> built_with = cuda_of_binary(*subject.binary);
    hold(stack, built_with);
    stack.cuda = std::max(stack.cuda, built_with);
  }
}

}  // namespace envmatrix::stack
