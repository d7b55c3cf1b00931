#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/finding.hpp"

namespace envmatrix::facts {

// What an error message shows. It is not yet a cause: "no kernel image" may be an extension's
// fault, or a GPU that is too new or too old. The order is that of data/symptoms.tsv.
enum class Symptom : uint8_t {
  gpu_failed,
  host_broken,
  no_code,
  gpu_dropped,  // the framework says that the GPU is too old
  ptx_too_new,
  driver_too_old,
  no_gpu,
  cpu_only,
  host_compiler,
  architecture_unknown,
  compiler_too_old,
  cuda_mismatch,
  gpu_unsupported,  // it says that it was not built for the GPU, and may be wrong
  host_memory_full,
  gpu_memory_full,
  system_too_old,
  abi_mismatch,
  missing_library,
  own_error,  // of the program or its data
  library_not_started,
  library_failed,
  slow_jit,
  gpu_unseen,  // the framework found none, and does not say why
  harmless,
};

const Strings& all_names(Symptom);

// What it means when nothing else is known.
struct SymptomMeaning {
  Finding finding;  // as in a log
  Cause in_builtin_check;
  Cause in_matrix_check;
  std::vector<Cause> explained_by;  // a prediction of one of these goes first
};

const SymptomMeaning& meaning_of(Symptom symptom);

}  // namespace envmatrix::facts
