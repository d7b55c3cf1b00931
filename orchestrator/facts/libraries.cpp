#include "facts/libraries.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace envmatrix {
namespace {

using enum Importance;

constexpr LibraryFamily families[] = {
    {"cuda", "the driver", driver, ""},
    {"nvidia", "the driver", driver, ""},
    {"nvcuvid", "the driver", driver, ""},
    {"cudart", "the CUDA runtime", essential, "nvidia-cuda-runtime"},
    {"cublas", "cuBLAS", essential, "nvidia-cublas"},
    {"cudnn", "cuDNN", essential, "nvidia-cudnn"},
    {"cufft", "cuFFT", common, "nvidia-cufft"},
    {"curand", "cuRAND", common, "nvidia-curand"},
    {"cusolver", "cuSOLVER", common, "nvidia-cusolver"},
    {"cusparse", "cuSPARSE", common, "nvidia-cusparse"},
    {"nvrtc", "NVRTC", common, "nvidia-cuda-nvrtc"},
    {"cublasLt", "cuBLASLt", optional, "nvidia-cublas"},
    {"nvblas", "NVBLAS", optional, "nvidia-cublas"},
    {"cufftw", "cuFFTW", optional, "nvidia-cufft"},
    {"cusolverMg", "cuSOLVERMg", optional, "nvidia-cusolver"},
    {"cusparseLt", "cuSPARSELt", optional, "nvidia-cusparselt"},
    {"cutensor", "cuTENSOR", optional, "cutensor"},
    {"cutensorMg", "cuTENSORMg", optional, "cutensor"},
    {"cudss", "cuDSS", optional, "nvidia-cudss"},
    {"cufile", "cuFile", optional, "nvidia-cufile"},
    {"cupti", "CUPTI", optional, "nvidia-cuda-cupti"},
    {"nvperf", "CUPTI", optional, "nvidia-cuda-cupti"},
    {"checkpoint", "CUPTI", optional, "nvidia-cuda-cupti"},
    {"pcsamplingutil", "CUPTI", optional, "nvidia-cuda-cupti"},
    {"nccl", "NCCL", optional, "nvidia-nccl"},
    {"nvshmem", "NVSHMEM", optional, "nvidia-nvshmem"},
    {"nvJitLink", "nvJitLink", optional, "nvidia-nvjitlink"},
    {"nvjpeg", "nvJPEG", optional, "nvidia-nvjpeg"},
    {"nvToolsExt", "NVTX", optional, "nvidia-nvtx"},
    {"nvgraph", "nvGRAPH", optional, ""},
    {"nvinfer", "TensorRT", optional, "tensorrt"},
    {"nvonnxparser", "TensorRT", optional, "tensorrt"},
    {"npp", "NPP", optional, "nvidia-npp"},
};

}  // namespace

const LibraryFamily* library_family(std::string_view file_name) {
  if (!file_name.starts_with("lib") || contains_any(file_name, {"cuda_", "cudart_static"}))
    return nullptr;
  std::string_view stem = file_name.substr(3, file_name.find_first_of("-._") - 3);
  if (stem.starts_with("npp")) stem = "npp";  // one library for each kind of primitive
  const auto* found = std::ranges::find(families, stem, &LibraryFamily::name);
  return found == std::end(families) ? nullptr : found;
}

bool is_entry_library(std::string_view file_name, const LibraryFamily& family) {
  const std::string_view rest =
      file_name.substr(std::min(file_name.size(), 3 + family.name.size()));
  return (rest.starts_with('.') || rest.starts_with('-')) &&
         !contains_any(rest, {"builtins", ".alt."});
}

std::optional<Version> version_in_name(std::string_view file_name) {
  const size_t at = file_name.find(".so.");
  return at == std::string_view::npos ? std::nullopt : Version::parse(file_name.substr(at + 4));
}

std::string soname_for(std::string_view family, const Version& cuda) {
  std::string version = std::to_string(cuda.major());
  if (family == "cublas") {
    if (cuda < Version(10, 1)) version = cuda.major_minor().text();
  } else if (contains_any(family, {"cufft", "cusolver", "cusparse"}) && cuda >= Version(10, 1)) {
    // These have major versions of their own.
    const int from_11 = family == "cufft"       ? cuda.major() - 1
                        : family == "cusparse"  ? std::min(cuda.major(), 12)
                        : cuda < Version(11, 1) ? 10
                                                : std::max(cuda.major() - 1, 11);
    version = std::to_string(std::max(from_11, 10));
  } else if (cuda.major() < 11) {
    version = cuda.major_minor().text();
  } else if (cuda.major() == 11) {
    version = family == "cudart" ? "11.0" : std::min(cuda.major_minor(), Version(11, 2)).text();
  }
  return "lib" + std::string(family) + ".so." + version;
}

std::optional<Version> cuda_of_runtime(std::string_view soname) {
  const LibraryFamily* family = library_family(soname);
  const std::optional<Version> version = version_in_name(soname);
  if (family == nullptr || family->name != "cudart" || !version) return std::nullopt;
  return version->major() < 11 ? version->major_minor() : Version(std::to_string(version->major()));
}

}  // namespace envmatrix
