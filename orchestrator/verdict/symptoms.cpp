#include "verdict/symptoms.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "facts/toolkits.hpp"
#include "verdict/fixes.hpp"

namespace envmatrix {
namespace {

Finding plain(const Observation& seen, Cause cause, std::string fix) {
  return {cause, Severity::fail, seen.subject.empty() ? seen.report.name : seen.subject,
          seen.detail, std::move(fix)};
}

// Where the GPU lies outside what the toolkit knows, on which side.
Finding outside_toolkit(const CheckContext& context, const Observation& seen, Cause if_newer) {
  if (!context.target.gpu) return plain(seen, if_newer, "Use a newer CUDA toolkit.");
  const Question question = {context.stack, *context.target.gpu, context.target.driver};
  const Generation* generation = generation_of(question.gpu.capability);
  const bool dropped = generation != nullptr && generation->last_cuda &&
                       (!context.stack.cuda || *context.stack.cuda >= generation->first_cuda);
  return dropped ? plain(seen, Cause::gpu_too_old, fix_by_older_build(question))
                 : plain(seen, if_newer, fix_by_newer_build(question));
}

Finding no_code(const CheckContext& context, const Observation& seen) {
  using enum Cause;
  // The error often surfaces in a later call than the one at fault, so the files are the better
  // witness.
  if (seen.report.from_matrix) {
    const std::string arch = context.target.gpu ? context.target.gpu->capability.text() : "";
    return with_known_cause(context, seen,
                            {gpu_too_new, gpu_too_old, extension_arch, partial_coverage},
                            plain(seen, extension_arch,
                                  fmt::format("Rebuild the extension that it calls for this GPU "
                                              "(TORCH_CUDA_ARCH_LIST=\"{}\"). To have "
                                              "the file named, add its folder to `scan`.",
                                              arch)));
  }
  if (context.stack.framework_named(seen.report.name) != nullptr &&
      seen.subject != seen.report.name && !seen.subject.empty()) {
    return with_known_cause(context, seen, {extension_arch, partial_coverage},
                            plain(seen, extension_arch, "Rebuild it for this GPU."));
  }
  return with_known_cause(context, seen, {gpu_too_new, gpu_too_old},
                          outside_toolkit(context, seen, gpu_too_new));
}

Finding library_not_found(const CheckContext& context, const Observation& seen) {
  static const RE2 soname(R"((lib[\w.+-]+): cannot open shared)", RE2::Latin1);
  std::string name;
  const bool named = RE2::PartialMatch(seen.detail, soname, &name);
  if (name == "libcuda.so.1")
    return plain(seen, Cause::no_gpu_access,
                 "Leave `gpu` at true for a check that needs the driver.");
  Finding finding = plain(seen, Cause::missing_library,
                          named ? fix_by_installing(context.stack, name) : "Install the library.");
  if (named) finding.subject = name;
  return finding;
}

}  // namespace

Finding with_known_cause(const CheckContext& context, const Observation& seen,
                         const std::vector<Cause>& causes, Finding otherwise) {
  const auto rank = [&](const Finding& known) {
    return std::pair(known.subject == seen.subject, known.severity == Severity::fail);
  };
  const Finding* best = nullptr;
  for (const Finding& known : context.known) {
    if (known.severity == Severity::note || !has(causes, known.cause)) continue;
    if (best == nullptr || rank(known) > rank(*best)) best = &known;
  }
  if (best == nullptr) return otherwise;
  const bool tests_library =
      context.stack.libraries.contains(seen.report.name) && !seen.subject.empty();
  return {best->cause == Cause::partial_coverage ? Cause::extension_arch : best->cause,
          Severity::fail, tests_library ? seen.subject : best->subject, seen.detail, best->fix};
}

Finding explain_symptom(const CheckContext& context, const Observation& seen, Symptom symptom) {
  using enum Cause;
  switch (symptom) {
    case Symptom::host_broken:
      return plain(seen, not_tested,
                   "Look at `nvidia-smi` on the host: another process may hold the GPU in "
                   "exclusive mode, or it needs a reset.");
    case Symptom::gpu_memory_full:
      if (seen.report.from_matrix)
        return plain(seen, not_compatibility, "The check needs more GPU memory than is free.");
      return plain(seen, not_tested,
                   "Other processes hold the GPU's memory; `nvidia-smi` lists them. Run again when "
                   "it is free.");
    case Symptom::no_code:
      return no_code(context, seen);
    case Symptom::ptx_too_new:
      return with_known_cause(
          context, seen, {ptx_too_new},
          plain(seen, ptx_too_new, "Update the driver, or build machine code for this GPU."));
    case Symptom::driver_too_old:
      return with_known_cause(
          context, seen, {driver_too_old},
          plain(seen, driver_too_old, "Update the driver, or use a build for an older CUDA."));
    case Symptom::gpu_dropped:
      return with_known_cause(context, seen, {gpu_too_old},
                              plain(seen, gpu_too_old, "Use a build with code for this GPU."));
    case Symptom::compiler_too_old:
      return plain(seen, toolkit_too_old, "Use a newer CUDA toolkit.");
    case Symptom::own_error:
      return plain(seen, seen.report.from_matrix ? not_compatibility : check_failed, "");
    case Symptom::gpu_unseen:
      return with_known_cause(context, seen,
                              {driver_too_old, gpu_too_old, missing_library, cpu_only_build},
                              explain_symptom(context, seen, Symptom::no_gpu));
    case Symptom::no_gpu:
      return with_known_cause(context, seen, {no_gpu_access},
                              plain(seen, no_gpu_access,
                                    "See that nothing sets CUDA_VISIBLE_DEVICES, or puts a stub or "
                                    "compat libcuda on LD_LIBRARY_PATH."));
    case Symptom::cpu_only:
      return with_known_cause(context, seen, {cpu_only_build},
                              plain(seen, cpu_only_build, "Install or make a build with CUDA."));
    case Symptom::host_compiler:
      return plain(seen, host_compiler,
                   "Install a gcc that this nvcc supports, and name it with -ccbin or NVCC_CCBIN.");
    case Symptom::architecture_unknown:
      return outside_toolkit(context, seen, toolkit_too_old);
    case Symptom::cuda_mismatch:
      return with_known_cause(
          context, seen, {cuda_mismatch},
          plain(seen, cuda_mismatch,
                "Use the CUDA libraries and compiler of the version that the framework was built "
                "for, and take any other off LD_LIBRARY_PATH."));
    case Symptom::missing_library:
      return library_not_found(context, seen);
    case Symptom::abi_mismatch:
      return with_known_cause(
          context, seen, {abi_mismatch},
          plain(seen, abi_mismatch,
                "Rebuild it in this environment, or install the release that goes with it."));
    case Symptom::gpu_unsupported:
    case Symptom::library_failed:
    case Symptom::library_not_started:
    case Symptom::slow_jit:
    case Symptom::harmless:
      break;
  }
  return with_known_cause(context, seen, {gpu_too_new, gpu_too_old, ptx_too_new},
                          plain(seen, check_failed, ""));
}

}  // namespace envmatrix
