#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace envmatrix {

// What an error message shows. It is not yet a cause: "no kernel image" may be an extension's
// fault, or a GPU that is too new or too old.
enum class Symptom : uint8_t {
  host_broken,
  gpu_memory_full,
  no_code,
  gpu_dropped,      // the framework says that the GPU is too old
  gpu_unsupported,  // it says that it was not built for the GPU, and may be wrong
  ptx_too_new,
  driver_too_old,
  no_gpu,
  gpu_unseen,  // the framework found none, and does not say why
  cpu_only,
  host_compiler,
  architecture_unknown,
  compiler_too_old,
  cuda_mismatch,
  missing_library,
  abi_mismatch,
  library_failed,
  library_not_started,
  slow_jit,
  own_error,  // of the program or its data
  harmless,
};

struct Signature {
  std::string_view text;  // in lower case
  Symptom symptom;

  // Programs print some messages in passing, as when an optional part is absent. Those explain a
  // failure, but do not make one.
  bool always_a_failure;
  std::string_view advice = {};  // where the message itself decides the fix
};

// The most telling first.
const std::vector<Signature>& signatures();

struct SignatureMatch {
  const Signature* signature;
  std::string line;
};

// The first line for each signature that the text holds, the most telling first. A line with
// a harmless one is left out whole, since a warning often quotes the error that it got round.
std::vector<SignatureMatch> find_signatures(std::string_view text);

}  // namespace envmatrix
