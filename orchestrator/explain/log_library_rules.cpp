// Errors about libraries that cannot be found.

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "facts/libraries.hpp"
#include "verdict/fixes.hpp"
#include "explain/log_rules.hpp"

namespace envmatrix {
namespace {

using enum Cause;

// A line may also name the library that needed the missing one.
std::string missing_name(const std::string& line) {
  static const RE2 absent(R"((lib[\w.+-]+): cannot open)");
  static const RE2 any(R"((lib[\w+-]+\.so[.\d]*\d|lib[\w+-]+\.so|[\w-]+\.dll))");
  std::string name;
  if (!RE2::PartialMatch(line, absent, &name)) RE2::PartialMatch(line, any, &name);
  return name;
}

Inference infer_one(const LogCase& log, const SignatureMatch& error) {
  const std::string name = missing_name(error.line);
  const LibraryFamily* family = library_family(name);
  const std::optional<Version>& own = log.stack().cuda;
  if (has(Strings{"libcuda.so.1", "libnvidia-ml.so.1", "nvcuda.dll"}, name)) {
    return {{no_gpu_access, Severity::fail, name,
             fmt::format("{} comes with NVIDIA's driver, which this environment cannot see.", name),
             "Install the driver on the host. In a container, pass --gpus all; `docker build` has "
             "no GPU."}};
  }
  if (name == "libcuda.so") {
    return {{missing_library, Severity::fail, name,
             "The driver provides libcuda.so.1, but this asks for it without the number.",
             "Link the name beside it, and put that folder on LD_LIBRARY_PATH:\n"
             "f=$(ldconfig -p | awk '/libcuda.so.1/ {print $NF; exit}'); sudo ln -s \"$f\" "
             "\"${f%.1}\""}};
  }
  if (starts_with_any(name, {"libtorch", "libc10"})) {
    if (const auto known = log.in_likeliest({cpu_only_build})) return borne_out(known);
    return {
        {abi_mismatch, Severity::fail, name,
         fmt::format("An extension needs {}, which this torch lacks: it was built against another.",
                     name),
         "Rebuild the extension against this torch, or install the release that goes with it. "
         "Import torch before it."}};
  }
  if (family != nullptr && family->importance == Importance::optional &&
      contains(lower(error.line), "dynamic library")) {
    return {{not_compatibility, Severity::note, name,
             fmt::format("{} is optional, and its absence is harmless unless you use it.",
                         family->title)}};
  }
  const std::optional<Version> wanted = cuda_of_runtime(name);
  if (wanted && own && log.setup.framework.name == "torch" &&
      (log.first_is_likely || log.setup.framework.cuda) && soname_for("cudart", *own) != name) {
    return {
        {cuda_mismatch, Severity::fail, name,
         fmt::format("An extension was built with CUDA {}, and torch with CUDA {}.", wanted->text(),
                     own->text()),
         fmt::format("Install the extension's build for CUDA {}, or rebuild it with that toolkit.",
                     own->text())}};
  }
  Finding finding = {missing_library, Severity::fail, name.empty() ? "a library" : name,
                     fmt::format("{} is not installed, or is not where it is looked for.",
                                 name.empty() ? "A library or tool" : name),
                     "Install the CUDA libraries and tools of the version that the message names."};
  if (name.ends_with(".dll")) {
    finding.fix = fmt::format(
        "Install the CUDA or cuDNN release that has {}, and put its bin folder on PATH.", name);
  } else if (!name.empty()) {
    finding.fix = fix_by_installing(log.stack(), name);
  }
  return {finding};
}

const InstalledFramework* user_of_system_libraries(const LogCase& log) {
  const InstalledFramework* framework = log.stack().gpu_framework();
  if (!log.first_is_likely || framework == nullptr || !framework->cuda ||
      !log.setup.image.empty() || has(Strings{"torch", "jax"}, framework->facts->name))
    return nullptr;
  return framework;
}

}  // namespace

Inference infer_missing_library(const LogCase& log, const std::vector<SignatureMatch>& errors) {
  std::vector<Inference> all;
  for (const SignatureMatch& error : errors) {
    Finding& finding = all.emplace_back(infer_one(log, error)).finding;
    if (!error.signature->advice.empty()) finding.fix = error.signature->advice;
    finding.lines = {error.line};
  }
  // A real failure before a harmless one, and no driver before all that follows from it.
  return *std::ranges::min_element(all, {}, [](const Inference& one) {
    return std::pair(one.finding.severity, one.finding.cause != no_gpu_access);
  });
}

std::optional<Finding> judge_system_cuda(const LogCase& log) {
  const Setup& setup = log.setup;
  const InstalledFramework* framework = user_of_system_libraries(log);
  if (framework == nullptr) return std::nullopt;
  std::vector<Version> installed = setup.other_cuda;
  for (const auto& version : {setup.nvcc, setup.conda_cuda}) {
    if (version) installed.push_back(*version);
  }
  const std::string soname = soname_for("cudart", *framework->cuda);
  const auto serves = [&](const Version& cuda) {
    return soname_for("cudart", cuda) == soname ||
           (cuda.size() == 1 && cuda.major() == framework->cuda->major());
  };
  if (installed.empty() || std::ranges::any_of(installed, serves)) return std::nullopt;
  // A newer version may be the one that nvidia-smi shows, and from CUDA 12 pip often brings its
  // own.
  const bool sure = std::ranges::max(installed) < *framework->cuda && framework->cuda->major() < 12;
  return Finding{missing_library, sure ? Severity::fail : Severity::warn, soname,
                 fmt::format("{} loads CUDA {} from the system, and the paste names only CUDA {}.",
                             framework->title(), framework->cuda->text(), installed.front().text()),
                 fix_by_installing(log.stack(), soname)};
}

std::optional<Finding> judge_system_cudnn(const LogCase& log) {
  static const RE2 cudnn(R"(libcudnn\.so\.(\d+))");
  const InstalledFramework* framework = user_of_system_libraries(log);
  const std::vector<int>& named = log.setup.cudnn;
  if (framework == nullptr || named.empty()) return std::nullopt;
  for (const Subject& subject : log.stack().subjects) {
    for (const std::string& soname : subject.binary->needed) {
      int major = 0;
      if (!RE2::FullMatch(soname, cudnn, &major) || has(named, major)) continue;
      // The release may have a build for a later cuDNN elsewhere, and torch brings a cuDNN along.
      const bool sure = std::ranges::max(named) < major && !log.setup.framework.from_conda &&
                        !log.setup.packages.contains("torch");
      return Finding{missing_library, sure ? Severity::fail : Severity::warn, soname,
                     fmt::format("{} loads cuDNN {} from the system, and the paste names only "
                                 "cuDNN {}.",
                                 framework->title(), major, named.front()),
                     fix_by_installing(log.stack(), soname)};
    }
  }
  return std::nullopt;
}

}  // namespace envmatrix
