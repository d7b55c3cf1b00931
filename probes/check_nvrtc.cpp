#include "checks.hpp"
#include "library.hpp"
#include "util/resources.hpp"

namespace probe {
namespace {

struct Compiled {
  int status = 0;
  std::string log;
  std::string code;
};

std::string fetch(const Library& nvrtc, api::Handle program,
                  api::Function<int(api::Handle, size_t*)> get_size,
                  api::Function<int(api::Handle, char*)> get) {
  size_t size = 0;
  nvrtc.check(get_size, program, &size);
  std::string bytes(size, '\0');
  nvrtc.check(get, program, bytes.data());
  return bytes;
}

// Machine code where it can be had: PTX from an NVRTC that is newer than the driver would not load.
Compiled compile(const Library& nvrtc, int arch, bool machine_code) {
  const std::string source(envmatrix::resource("kernels.cu"));
  const std::string option =
      (machine_code ? "--gpu-architecture=sm_" : "--gpu-architecture=compute_") +
      std::to_string(arch);
  const char* options = option.c_str();
  api::Handle program = nullptr;
  nvrtc.check(api::nvrtcCreateProgram, &program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
  Compiled compiled;
  compiled.status = nvrtc.call(api::nvrtcCompileProgram, program, 1, &options);
  compiled.log = fetch(nvrtc, program, api::nvrtcGetProgramLogSize, api::nvrtcGetProgramLog);
  std::erase(compiled.log, '\0');
  if (compiled.status != 0) return compiled;
  compiled.code = machine_code ? fetch(nvrtc, program, api::nvrtcGetCUBINSize, api::nvrtcGetCUBIN)
                               : fetch(nvrtc, program, api::nvrtcGetPTXSize, api::nvrtcGetPTX);
  return compiled;
}

}  // namespace

void check_nvrtc(const Arguments& arguments) {
  const int target = std::stoi(arguments.at(1));
  // Since 12.9, NVRTC may answer from the driver's cache, with no compilation.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  Compiled compiled;
  const bool made = step("compile", [&](Notes& notes) {
    Library nvrtc(arguments.at(0));
    nvrtc.name_error = [](const Library& self, int status) {
      return text_or_empty(self.call(api::nvrtcGetErrorString, status));
    };
    int major = 0;
    int minor = 0;
    nvrtc.check(api::nvrtcVersion, &major, &minor);
    notes.facts = {{"library", nvrtc.path()},
                   {"version", std::to_string(major) + "." + std::to_string(minor)}};
    // NVRTC 13.0's wheel has no RUNPATH, so frameworks load its builtins for it.
    if (arguments.size() > 3 && arguments[3] == "preload")
      preload(folder_of(nvrtc.path()) + "/libnvrtc-builtins.so." + notes.facts["version"]);
    compiled = compile(nvrtc, target, nvrtc.find(api::nvrtcGetCUBIN) != nullptr);
    // As frameworks do, fall back to PTX for the newest architecture that it knows.
    int arch = target;
    while (compiled.status == api::nvrtc_invalid_option && arch > 20)
      compiled = compile(nvrtc, --arch, false);
    if (compiled.status == api::nvrtc_invalid_option) notes.facts["knows"] = "only newer";
    if (compiled.status != 0)
      throw Failure("nvrtcCompileProgram: " + nvrtc.error_text(compiled.status) + ": " +
                    compiled.log);
    if (arch != target) notes.facts["fallback"] = std::to_string(arch);
    notes.detail = "NVRTC " + notes.facts["version"] + " compiled for " +
                   (arch == target ? "sm_" : "compute_") + std::to_string(arch) + ", " +
                   nvrtc.path();
  });
  if (made && arguments.at(2) == "launch") run_kernels(compiled.code);
}

}  // namespace probe
