#include <fmt/core.h>

#include <algorithm>

#include "facts/toolkits.hpp"
#include "explain/log_rules.hpp"

namespace envmatrix {
namespace {

using enum Cause;

Inference plain(Cause cause, std::string subject, std::string detail, std::string fix) {
  return {{cause, Severity::fail, std::move(subject), std::move(detail), std::move(fix)}};
}

Inference known_or(const LogCase::Known& known, Inference otherwise) {
  return known && known.finding->severity == Severity::fail ? borne_out(known)
                                                            : std::move(otherwise);
}

Inference no_access() {
  return plain(no_gpu_access, "the driver", "The program cannot reach a GPU.",
               "See that nvidia-smi works in the same place, that CUDA_VISIBLE_DEVICES does not "
               "hide the GPU, and that a container has --gpus all.");
}

Inference infer_old_driver(const LogCase& log, const SignatureMatch& error) {
  if (const auto known = log.in_any_likely({driver_too_old})) return borne_out(known);
  const Setup& setup = log.setup;
  std::optional<Version> newest =
      std::max(log.first_is_likely ? log.stack().cuda : std::nullopt, setup.nvcc);
  newest = std::max(newest, setup.conda_cuda);
  const Toolkit* supported = log.target.driver ? toolkit_of_driver(*log.target.driver) : nullptr;
  Inference inference =
      plain(driver_too_old, "the driver", "The driver is older than the CUDA version in use.",
            "Update the driver, or use a build or an image for an older CUDA.");
  if (!contains(error.signature->text, "insufficient")) return inference;
  // The runtime says the same when it finds no driver at all.
  Inference unreachable = no_access();
  unreachable.finding.detail = "CUDA gives this error also where it finds no driver at all.";
  const auto supports = [&](const Version& cuda) { return cuda <= supported->cuda; };
  if (supported != nullptr && newest && supports(*newest) &&
      std::ranges::all_of(setup.other_cuda, supports))
    std::swap(inference, unreachable);
  inference.alternatives = {unreachable.finding};
  return inference;
}

Inference infer_unseen_gpu(const LogCase& log) {
  const Setup& setup = log.setup;
  if (const auto known = log.in_likeliest({cpu_only_build, driver_too_old}))
    return borne_out(known);
  if (const auto known = log.in_likeliest({gpu_too_old});
      known && known.finding->subject.starts_with("CUDA"))
    return borne_out(known);
  if (setup.windows && setup.framework.name == "torch" && !setup.framework.cuda &&
      !setup.framework.version.empty()) {
    return plain(cpu_only_build, "torch",
                 "On Windows, the torch of a plain `pip install` is a build for the CPU.",
                 "Install a build for CUDA.");
  }
  if (auto other_cuda = judge_system_cuda(log)) {
    other_cuda->severity = Severity::fail;
    return {*other_cuda};
  }
  if (const auto known = log.in_any_likely({driver_too_old})) return borne_out(known);
  if (setup.framework.cuda) return no_access();
  return {
      log.unsettled("The framework sees no GPU. It may be a build for the CPU, the driver may be "
                    "too old, or the GPU may be hidden.")};
}

// The libraries report many causes in the same few words.
Inference infer_library_failure(const LogCase& log, const SignatureMatch& error) {
  const std::string line = lower(error.line);
  const bool starting = error.signature->symptom == Symptom::library_not_started;
  const auto known = log.in_any_likely({gpu_too_new, gpu_too_old, driver_too_old, ptx_too_new});
  if (known) {
    const std::string detail = lower(known.finding->detail);
    const bool same_library = std::ranges::any_of(
        Strings{"cufft", "cudnn"},
        [&](const std::string& name) { return contains(line, name) && contains(detail, name); });
    // CUDA 9's fault on Turing comes with some sizes of input, and not at the start.
    const bool loads =
        starting && known.finding->disproved_by.empty() && log.target.gpu->capability.number < 80;
    if (!loads && (known.finding->severity == Severity::fail || same_library))
      return borne_out(known);
  }
  const std::string_view text = error.signature->text;
  if (contains_any(text, {"image", "invalid_source", "named symbol"}))
    return infer_no_code(log, error);
  if (contains(text, "ptx")) {
    const bool newest_gpu = log.target.gpu && log.target.gpu->capability.number >= 100;
    if (log.target.gpu && (log.in_likeliest({jit_slow}) || newest_gpu))
      return infer_no_code(log, error);
    return plain(
        ptx_too_new, "the driver",
        "The driver could not compile the program's PTX, which most often is too new for it.",
        "Update the driver, or build machine code for this GPU.");
  }
  if (starting) {
    return plain(
        not_compatibility, "GPU memory",
        "The library could not start. Most often the GPU's memory is full by then.",
        log.setup.framework.name == "tensorflow" ? "Keep TensorFlow from taking all of it at "
                                                   "once:\nexport TF_FORCE_GPU_ALLOW_GROWTH=true"
        : log.setup.framework.name == "jax"
            ? "Keep JAX from taking most of it at once:\nexport XLA_PYTHON_CLIENT_PREALLOCATE=false"
            : "Use a smaller batch, and see with nvidia-smi what else holds the GPU.");
  }
  if (!log.first_is_likely && log.target.gpu) {
    // Only builds for CUDA 10 and older word it like this, and Blackwell is newer than most in use.
    const int gpu = log.target.gpu->capability.number;
    const bool old_torch =
        contains_any(line, {"thcblas", "thcgeneral"}) && !contains(line, "illegal");
    if ((old_torch && gpu >= 75) ||
        (contains_any(line, {"blas gemm", "blas sgemm"}) && gpu >= 80) ||
        (contains(text, "not_supported") && gpu >= 100) || (contains(text, "cufft") && gpu == 89)) {
      Inference likely = plain(gpu_too_new, log.setup.framework.name,
                               "The likely cause is CUDA libraries that are older than this GPU.",
                               "Use a build for a newer CUDA.");
      likely.alternatives = {log.unsettled("Full memory gives the same error.")};
      return likely;
    }
  }
  if (!log.first_is_likely || !log.target.gpu)
    return {
        log.unsettled("This error comes from builds that are too old for the GPU, but as often "
                      "from full memory or a bad index.")};
  return plain(not_compatibility, "the program",
               "The build fits this GPU. Such errors also come from full memory, a bad index or a "
               "fault in a kernel.",
               "Run once with CUDA_LAUNCH_BLOCKING=1, or on the CPU, to see the call at fault.");
}

Inference infer_mismatch(const LogCase& log) {
  const Setup& setup = log.setup;
  const std::optional<Version>& own = setup.framework.cuda;
  if (own && setup.nvcc && *own != *setup.nvcc) {
    return plain(cuda_mismatch, "nvcc " + setup.nvcc->text(),
                 fmt::format("nvcc is of CUDA {}, and {} is built for CUDA {}.", setup.nvcc->text(),
                             setup.framework.name, own->text()),
                 fmt::format("Install the CUDA {0} toolkit, and build with it:\nexport "
                             "CUDA_HOME=/usr/local/cuda-{0} PATH=/usr/local/cuda-{0}/bin:$PATH",
                             own->text()));
  }
  return known_or(
      log.in_likeliest({cuda_mismatch}),
      plain(cuda_mismatch, "CUDA",
            "Parts that were built for different CUDA versions are used together.",
            "Install the framework, its extensions and NVIDIA's libraries for one CUDA version."));
}

Inference infer_host_compiler(const LogCase& log) {
  const Setup& setup = log.setup;
  const std::optional<Version> cuda =
      setup.nvcc || setup.other_cuda.empty() ? setup.nvcc : setup.other_cuda.front();
  const Toolkit* toolkit = cuda && !setup.windows ? toolkit_of(*cuda) : nullptr;
  return plain(
      host_compiler, "the C++ compiler", "This CUDA toolkit cannot use the system's C++ compiler.",
      toolkit != nullptr
          ? fmt::format("Install g++ {0}, the newest that CUDA {1} supports, and build with "
                        "it:\nexport CC=gcc-{0} CXX=g++-{0} NVCC_PREPEND_FLAGS='-ccbin g++-{0}'",
                        toolkit->newest_gcc, toolkit->cuda.text())
          : "Use a compiler version that the message allows, and name it with CC, CXX and nvcc's "
            "-ccbin.");
}

Inference infer(const LogCase& log, const SignatureMatch& error) {
  const std::string line = lower(error.line);
  switch (error.signature->symptom) {
    case Symptom::host_broken:
      if (contains_any(line, {"ecc", "lost", "the bus"}))
        return plain(not_compatibility, "the GPU", "The GPU itself failed.", "");
      return plain(
          no_gpu_access, "the host", "The driver or the GPU is not in working order.",
          "Look at nvidia-smi on the host: another process may hold the GPU in exclusive mode.");
    case Symptom::no_code:
      return infer_no_code(log, error);
    case Symptom::gpu_dropped:
    case Symptom::gpu_unsupported:
      return infer_refusal(log, error);
    case Symptom::ptx_too_new:
      // The driver's compiler calls its input "application ptx input"; ptxas by itself names a
      // file.
      if (contains(line, "ptxas /") || contains(line, ".ptx, line"))
        return plain(toolkit_too_old, "ptxas",
                     "The ptxas that was found is older than the PTX that it is given.",
                     "Put a newer ptxas first on PATH.");
      return known_or(
          log.in_likeliest({ptx_too_new}),
          plain(ptx_too_new, "the driver",
                "The driver is asked to compile PTX from a newer CUDA toolkit than its own.",
                "Update the driver to one of that toolkit. Or keep it, and build machine code for "
                "this GPU, or use the toolkit that nvidia-smi names."));
    case Symptom::driver_too_old:
      return infer_old_driver(log, error);
    case Symptom::no_gpu:
      if (!error.signature->advice.empty()) return no_access();
      return known_or(log.in_likeliest({cpu_only_build, driver_too_old}), no_access());
    case Symptom::gpu_unseen:
      return infer_unseen_gpu(log);
    case Symptom::cpu_only:
      return known_or(log.in_likeliest({cpu_only_build}),
                      plain(cpu_only_build,
                            contains_any(line, {"torch not", "jaxlib", "provider names"})
                                ? log.setup.framework.name
                                : "a package",
                            "It was built for the CPU only.",
                            "Install its build for CUDA. From source, build with the CUDA toolkit "
                            "at hand and FORCE_CUDA=1."));
    case Symptom::host_compiler:
      return infer_host_compiler(log);
    case Symptom::architecture_unknown:
      return infer_unknown_architecture(log, error);
    case Symptom::compiler_too_old:
      return plain(toolkit_too_old, "the CUDA compiler",
                   "The CUDA compiler that was found is too old for this code.",
                   "Install a newer CUDA toolkit, and point CUDA_HOME and PATH at it.");
    case Symptom::cuda_mismatch:
      return infer_mismatch(log);
    case Symptom::abi_mismatch:
      if (contains_any(line, {"glibc", "cxxabi"}))
        return plain(abi_mismatch, "the system's libraries",
                     "A file was built on a newer system than this one.",
                     "Use a newer base image or libstdc++, or build the package here.");
      return plain(abi_mismatch,
                   log.setup.extension.name.empty() ? "an extension" : log.setup.extension.name,
                   "A compiled package was built against another version of the framework than the "
                   "one that is loaded.",
                   "Install the release that goes with this framework, or rebuild it (pip install "
                   "--no-build-isolation --no-cache-dir).");
    case Symptom::gpu_memory_full:
      return plain(
          not_compatibility, "GPU memory", "The GPU's memory is full.",
          "Use a smaller batch or model, and see with nvidia-smi what else holds the GPU.");
    case Symptom::own_error:
      return known_or(
          contains(line, "_status_") ? log.in_likeliest({gpu_too_new, gpu_too_old})
                                     : LogCase::Known(),
          plain(not_compatibility, "the program",
                "This is an error of the program or its data. Another build would give it too.",
                "Run once with CUDA_LAUNCH_BLOCKING=1, or on the CPU, to see the call at fault."));
    case Symptom::library_failed:
    case Symptom::library_not_started:
      return infer_library_failure(log, error);
    case Symptom::slow_jit:
      return known_or(log.in_likeliest({gpu_too_new}), slow_start());
    case Symptom::missing_library:
    case Symptom::harmless:
      break;
  }
  return {{not_compatibility, Severity::note, "a warning", "This message is harmless."}};
}

}  // namespace

Inference slow_start() {
  return {{jit_slow, Severity::warn, "PTX",
           "A first call that takes minutes is the driver compiling PTX, as the build has no "
           "machine code for this GPU.",
           "Use a build with code for this GPU. Until then, keep the result:\nexport "
           "CUDA_CACHE_MAXSIZE=4294967296"}};
}

std::vector<Inference> infer_all(const LogCase& log, const std::vector<SignatureMatch>& errors) {
  constexpr size_t most_lines = 3;
  std::vector<Inference> all;
  for (auto first = errors.begin(); first != errors.end();) {
    const Symptom symptom = first->signature->symptom;
    const auto end = std::find_if(first, errors.end(), [&](const SignatureMatch& other) {
      return other.signature->symptom != symptom;
    });
    if (symptom == Symptom::missing_library) {
      all.push_back(infer_missing_library(log, {first, end}));
    } else {
      Finding& finding = all.emplace_back(infer(log, *first)).finding;
      if (!first->signature->advice.empty() && !all.back().predicted)
        finding.fix = first->signature->advice;
      for (auto error = first; error != end && finding.lines.size() < most_lines; ++error)
        add_once(finding.lines, error->line);
    }
    first = end;
  }
  return all;
}

}  // namespace envmatrix
