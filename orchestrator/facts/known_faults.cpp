#include "facts/known_faults.hpp"

namespace envmatrix {

const std::vector<KnownFault>& known_faults() {
  static const std::vector<KnownFault> all = {
      {.cuda = {{0, 0}, {11, 0}},
       .gpus = {{8, 0}},
       .libraries = {"cublas", "cudnn"},
       .cause = Cause::gpu_too_new,
       .severity = Severity::fail,
       .detail =
           "cuBLAS and cuDNN do not work on Ampere or newer, even with PTX: they stall, fail or "
           "give NaN with no error.",
       .source = "github.com/tensorflow/tensorflow/issues/44832, "
                 "github.com/tensorflow/models/issues/9525"},
      {.cuda = {{0, 0}, {10, 0}},
       .gpus = {{7, 5}, {8, 0}},
       .libraries = {"cublas", "cudnn"},
       .cause = Cause::gpu_too_new,
       .severity = Severity::fail,
       .detail = "cuBLAS and cuDNN load on Turing, but fail for some sizes of input.",
       .source = "github.com/tensorflow/tensorflow/issues/23027, cuDNN support matrix"},
      {.cuda = {{11, 6}, {11, 8}},
       .gpus = {{8, 9}, {9, 0}},
       .libraries = {"cufft"},
       .cause = Cause::gpu_too_new,
       .severity = Severity::warn,
       .detail =
           "cuFFT fails on Ada with CUFFT_INTERNAL_ERROR. Code that uses no FFT is not affected.",
       .source =
           "github.com/pytorch/pytorch/issues/88038, github.com/pytorch/pytorch/issues/89556"},
      {.cuda = {{11, 0}, {11, 8}},
       .gpus = {{9, 0}},
       .libraries = {"cudnn"},
       .cause = Cause::gpu_too_new,
       .severity = Severity::warn,
       .detail = "cuDNN predates this GPU, and NVIDIA supports newer GPUs only from cuDNN 9.",
       .source = "cuDNN documentation, Hardware Forward Compatibility"},
      {.cuda = {{11, 1}, {11, 8}},
       .gpus = {{8, 9}},
       .framework = "torch",
       .releases = {{1, 8}, {1, 13}},
       .cause = Cause::toolkit_too_old,
       .severity = Severity::warn,
       .detail = "NVRTC cannot name this GPU, and this torch does not fall back: TorchScript and "
                 "operators such as prod fail.",
       .source = "github.com/pytorch/pytorch/issues/87595"},
      {.cuda = {{11, 0}, {11, 1}},
       .gpus = {{8, 6}},
       .framework = "torch",
       .releases = {{1, 7}, Version("1.7.1")},
       .cause = Cause::toolkit_too_old,
       .severity = Severity::warn,
       .detail =
           "NVRTC cannot name this GPU, and this torch does not fall back: TorchScript fails.",
       .source = "github.com/pytorch/pytorch/issues/47658"},
      {.cuda = {{11, 0}},
       .gpus = {{12, 0}},
       .framework = "tensorflow",
       .releases = {{2, 4}, {2, 21}},
       .only_by_ptx = true,
       .cause = Cause::gpu_too_new,
       .severity = Severity::fail,
       .detail = "build of this TensorFlow has only PTX for this GPU, and part of that fails to "
                 "load, with CUDA_ERROR_INVALID_PTX or CUDA_ERROR_INVALID_HANDLE.",
       .source = "github.com/tensorflow/tensorflow/issues/101746, "
                 "github.com/tensorflow/tensorflow/issues/90291"},
      {.cuda = {{11, 0}},
       .gpus = {{10, 0}},
       .framework = "jax",
       .releases = {Version("0.4.26"), Version("0.4.31")},
       .cause = Cause::gpu_too_new,
       .severity = Severity::fail,
       .detail = "build of this JAX compiles for sm_90a on any newer GPU, where that cannot run.",
       .source = "github.com/cantinilab/stories/issues/5, github.com/3587jjh/HuRo/pull/3, "
                 "github.com/NVIDIA-Digital-Bio/Proteina-Complexa/pull/59"},
  };
  return all;
}

const std::vector<ExtensionFloor>& extension_floors() {
  static const std::vector<ExtensionFloor> all = {
      {"vllm",
       {0, 0},
       {70},
       "Use a newer GPU, or build vLLM from source for this one.",
       "vLLM's installation guide"},
      {"flash-attn",
       {2, 0},
       {80},
       "Use torch's own attention instead, as with attn_implementation=\"sdpa\".",
       "FlashAttention's README"},
  };
  return all;
}

}  // namespace envmatrix
