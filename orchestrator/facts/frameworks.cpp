#include "facts/frameworks.hpp"

#include "facts/known_faults.hpp"
#include "facts/toolkits.hpp"

namespace envmatrix {

const std::vector<Framework>& frameworks() {
  static const std::vector<Framework> all = {
      {.name = "torch",
       .script = "check_torch.py",
       .packages = {"torch", "pytorch", "torch-nightly", "pytorch-nightly"},
       .folders = {"torch"},
       .entry_files = {"_C.", "libtorch_global_deps."},
       .kernel_files = {"libtorch_cuda.", "libtorch_cuda_cu.", "libcaffe2_gpu.", "libtorch.",
                        "libATen.", "libTHC."},
       .build_files = {"torch/version.py"},
       .opens = {},
       .compiler = "",
       .companions = {"torchvision", "torchaudio"},
       .gpu_install = "Install torch from PyPI, from a download.pytorch.org/whl/cuXYZ index, or as "
                      "conda-forge's pytorch-gpu."},
      {.name = "tensorflow",
       .script = "check_tensorflow.py",
       .packages = {"tensorflow", "tensorflow-gpu", "tensorflow-cpu", "tensorflow-base",
                    "tf-nightly"},
       .folders = {"tensorflow", "tensorflow_core"},
       .entry_files = {"_pywrap_tensorflow_internal."},
       .kernel_files = {"libtensorflow_cc.", "_pywrap_tensorflow_internal."},
       .build_files = {"tensorflow/python/platform/build_info.py",
                       "tensorflow_core/python/platform/build_info.py"},
       .opens = {"cudart", "cublas", "cudnn"},
       .compiler = "",
       .companions = {},
       .gpu_install = "Install tensorflow[and-cuda], or tensorflow-gpu for releases before 2.1.",
       .tests_for = {"cufft", "cusolver", "cusparse"}},
      {.name = "jax",
       .script = "check_jax.py",
       .packages = {"jax", "jaxlib"},
       .folders = {"jaxlib", "jax_plugins", "jax_cuda12_plugin", "jax_cuda13_plugin"},
       .entry_files = {"xla_cuda_plugin.", "xla_extension.", "_jax."},
       .kernel_files = {"xla_cuda_plugin.", "xla_extension."},
       .build_files = {},
       .opens = {"cudart", "cublas", "cudnn"},
       .compiler = "ptxas",
       .companions = {},
       .gpu_install = "Install jax[cuda12] or jax[cuda13]."},
      {.name = "cupy",
       .script = "check_cupy.py",
       .packages = {"cupy", "cupy-core", "cupy-cuda*"},
       .folders = {"cupy", "cupy_backends", "cupyx"},
       .entry_files = {"runtime.", "core."},
       .kernel_files = {"cub.", "thrust."},
       .build_files = {},
       .opens = {"nvrtc"},
       .compiler = "nvrtc",
       .companions = {},
       .gpu_install = "Install cupy-cuda12x or cupy-cuda13x."},
      {.name = "onnxruntime",
       .script = "check_onnxruntime.py",
       .packages = {"onnxruntime-gpu", "onnxruntime", "onnxruntime-training"},
       .folders = {"onnxruntime"},
       .entry_files = {"libonnxruntime_providers_cuda.", "onnxruntime_pybind11_state."},
       .kernel_files = {"libonnxruntime_providers_cuda.", "onnxruntime_pybind11_state."},
       .build_files = {"onnxruntime/capi/build_and_package_info.py"},
       .opens = {},
       .compiler = "",
       .companions = {},
       .gpu_install = "Install onnxruntime-gpu in place of onnxruntime."},
  };
  return all;
}

const Framework* framework_of_package(std::string_view package) {
  for (const Framework& framework : frameworks()) {
    for (const std::string& name : framework.packages) {
      if (name.ends_with('*') ? package.starts_with(name.substr(0, name.size() - 1))
                              : package == name)
        return &framework;
    }
  }
  return nullptr;
}

bool is_framework_library(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("lib") &&
         std::ranges::any_of(frameworks(), [&](const Framework& framework) {
           return starts_with_any(name, framework.kernel_files);
         });
}

namespace {

// Oldest first. Read from the wheels with `envmatrix inspect`.
const std::vector<Release>& releases() {
  static const std::vector<Release> all = {
      {"torch", Version("1.1.0"), Version("9.0"), {35, 50, 60, 70}},
      {"torch", Version("1.7.1"), Version("10.2"), {37, 50, 60, 70, 75}},
      {"torch", Version("1.13.1"), Version("11.7"), {37, 50, 60, 70, 75, 80, 86}},
      {"torch", Version("2.1.2"), Version("12.1"), {50, 60, 70, 75, 80, 86, 90}},
      {"torch", Version("2.7.1"), Version("12.6"), {50, 60, 70, 75, 80, 86, 90}},
      {"torch", Version("2.8.0"), Version("12.8"), {70, 75, 80, 86, 90, 100, 120}},
      {"torch", Version("2.16.0"), Version("13.2"), {75, 80, 86, 90, 100, 120}},
  };
  return all;
}

bool works(const Release& release, const Gpu& gpu, const std::optional<Version>& driver) {
  const bool has_code = std::ranges::any_of(release.architectures, [&](int arch) {
    return fit({.arch = {arch}}, gpu.capability) == Fit::yes;
  });
  const bool faulty = std::ranges::any_of(known_faults(), [&](const KnownFault& fault) {
    return fault.applies(release.cuda, gpu.capability) &&
           (fault.framework.empty() || fault.applies_to(release.framework, release.version));
  });
  return has_code && !faulty &&
         (!driver || driver_reaches(*driver, lowest_driver(release.cuda, driver)));
}

}  // namespace

const Release* nearest_working_release(const std::string& framework, const Version& near,
                                       const Target& target) {
  const Release* best = nullptr;
  for (const Release& release : releases()) {
    if (release.framework != framework || !target.gpu ||
        !works(release, *target.gpu, target.driver))
      continue;
    best = &release;
    if (release.version >= near) break;
  }
  return best;
}

}  // namespace envmatrix
