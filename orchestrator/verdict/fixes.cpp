#include "verdict/fixes.hpp"

#include <fmt/core.h>

#include "facts/toolkits.hpp"

namespace envmatrix {
namespace {

// ", such as torch==1.13.1 (driver 450.80.02 or newer)", or nothing.
std::string example_release(const Question& question) {
  if (question.stack.frameworks.empty()) return "";
  const InstalledFramework& framework = question.stack.frameworks.front();
  const Version installed = Version::parse_start(framework.version).value_or(Version());
  const Release* release =
      nearest_working_release(framework.facts->name, installed, {question.gpu, question.driver});
  if (release == nullptr) return "";
  Version driver = lowest_driver(release->cuda, question.driver);
  if (const Generation* generation = generation_of(question.gpu.capability))
    driver = std::max(driver, generation->first_driver);
  return fmt::format(", such as {}=={} (CUDA {}, driver {} or newer)", release->framework,
                     release->version.text(), release->cuda.text(), driver.text());
}

}  // namespace

std::string fix_by_newer_build(const Question& question) {
  const Generation* generation = generation_of(question.gpu.capability);
  const bool toolkit_would_do =
      generation == nullptr ||
      (question.stack.cuda && *question.stack.cuda >= generation->first_cuda);
  if (toolkit_would_do) {
    return fmt::format("Use a build with code for {}{}.", question.gpu.capability.sm(),
                       example_release(question));
  }
  return fmt::format("Use a build for CUDA {} or newer{}.", generation->first_cuda.text(),
                     example_release(question));
}

std::string fix_by_older_build(const Question& question) {
  const Generation* generation = generation_of(question.gpu.capability);
  const std::string limit =
      generation != nullptr && generation->last_cuda
          ? fmt::format(", for CUDA {} or older", generation->last_cuda->text())
          : "";
  return fmt::format("Use a build with code for {}{}{}.", question.gpu.capability.sm(), limit,
                     example_release(question));
}

std::string fix_by_rebuilding(const Question& question, const Subject& subject) {
  ComputeCapability arch = question.gpu.capability;
  const Generation* generation = generation_of(arch);
  const InstalledFramework* framework = question.stack.gpu_framework();
  // An extension must be built with its framework's toolkit, which may know only an earlier member
  // of the GPU's family. That code runs as well.
  const Toolkit* toolkit =
      framework != nullptr && framework->cuda ? toolkit_of(*framework->cuda) : nullptr;
  bool by_ptx = false;
  if (toolkit != nullptr && toolkit->newest < arch) {
    for (const Generation& known : generations()) {
      if (!known.tegra && known.capability <= toolkit->newest) arch = known.capability;
    }
    by_ptx = arch.major() != question.gpu.capability.major();
  }
  const std::string gencode =
      fmt::format("-gencode arch=compute_{0},code={1}_{0}", arch.number, by_ptx ? "compute" : "sm");
  const bool for_torch =
      !subject.binary->torch_imports.empty() || question.stack.framework_named("torch") != nullptr;
  const std::string flags = for_torch
                                ? fmt::format("TORCH_CUDA_ARCH_LIST=\"{}{}\" (for nvcc itself, {})",
                                              arch.text(), by_ptx ? "+PTX" : "", gencode)
                                : gencode;
  std::string with;
  if (toolkit != nullptr && toolkit->oldest <= arch) {
    with = fmt::format(", using the CUDA {} toolkit, as {} does", toolkit->cuda.text(),
                       framework->facts->name);
  } else if (generation != nullptr) {
    with = fmt::format(", using CUDA {} {}", generation->first_cuda.text(),
                       generation->last_cuda ? "to " + generation->last_cuda->text() : "or newer");
  }
  return fmt::format("Rebuild {} with {}{}.",
                     subject.owner.empty() ? std::string(file_name(subject.path)) : subject.owner,
                     flags, with);
}

std::string fix_by_driver(const Question& question, const Version& lowest) {
  const Generation* generation = generation_of(question.gpu.capability);
  const Toolkit* supported = question.driver ? toolkit_of_driver(*question.driver) : nullptr;
  const bool can_update = generation == nullptr || !generation->last_branch ||
                          branch_of(lowest) <= *generation->last_branch;
  const std::string update =
      can_update ? fmt::format("Update the driver to {} or newer.", lowest.text()) : "";
  if (supported == nullptr || (generation != nullptr && supported->cuda < generation->first_cuda)) {
    return can_update ? update : fix_by_older_build(question);
  }
  return fmt::format("{} a build for CUDA {} or older{}.",
                     can_update ? update + " Or keep it, and use" : "Use",
                     supported->cuda.major() >= 11 ? fmt::format("{}.x", supported->cuda.major())
                                                   : supported->cuda.text(),
                     example_release(question));
}

std::string fix_by_installing(const Stack& stack, const std::string& soname) {
  const LibraryFamily* family = library_family(soname);
  if (family == nullptr || family->wheel.empty()) {
    return fmt::format("Install {}, or put its folder on LD_LIBRARY_PATH.", soname);
  }
  const std::optional<Version> cuda =
      cuda_of_runtime(soname) ? cuda_of_runtime(soname) : stack.cuda;
  if (!cuda) return fmt::format("Install {}, or put its folder on LD_LIBRARY_PATH.", family->title);
  if (cuda->major() < 11) {
    return fmt::format("Add conda's cudatoolkit={}{}, or start from an image that has it.",
                       cuda->text(), family->name == "cudnn" ? " and cudnn" : "");
  }
  // From CUDA 13, only the libraries that are released apart from the toolkit keep a suffix.
  const bool suffixed =
      cuda->major() < 13 ||
      has(Strings{"cudnn", "nccl", "cusparseLt", "nvshmem", "cutensor"}, family->name);
  return fmt::format(
      "Install {}{} and put its lib folder on LD_LIBRARY_PATH, or start from a CUDA {} runtime "
      "image.",
      family->wheel, suffixed ? fmt::format("-cu{}", cuda->major()) : "", cuda->major());
}

}  // namespace envmatrix
