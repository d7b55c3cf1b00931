#include "gpu_code.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <vector>

#include "machine.hpp"

namespace standin {
namespace {

struct Image {
  int arch = 0;
  int ptx_version = 0;  // 0 for machine code
  bool exact = false;   // as sm_90a
  bool compressed = false;
  std::string_view bytes;
};

template <typename Value>
Value at(const char* bytes, size_t offset) {
  Value value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

std::vector<Image> fatbin_images(const char* fatbin) {
  constexpr uint16_t ptx = 1;
  constexpr uint16_t cubin = 2;
  std::vector<Image> images;
  const char* const end = fatbin + 16 + at<uint64_t>(fatbin, 8);
  for (const char* entry = fatbin + 16; entry < end;) {
    const auto kind = at<uint16_t>(entry, 0);
    const std::string_view bytes(entry + at<uint32_t>(entry, 4), at<uint64_t>(entry, 8));
    const int version = (at<uint16_t>(entry, 26) * 10) + at<uint16_t>(entry, 24);
    if (kind == ptx || kind == cubin) {
      images.push_back({at<int>(entry, 28), kind == ptx ? version : 0,
                        (at<uint64_t>(entry, 40) & 0x100000U) != 0, at<uint32_t>(entry, 16) != 0,
                        bytes});
    }
    entry = bytes.data() + bytes.size();
  }
  return images;
}

Image cubin_image(const char* cubin) {
  const auto header = at<Elf64_Ehdr>(cubin, 0);
  const unsigned flags = header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8U : 0U);
  return {static_cast<int>(flags & 0xFFU), 0, false, false, {cubin, header.e_shoff}};
}

std::vector<Image> images_in(const char* bytes) {
  if (at<uint32_t>(bytes, 0) == 0xBA55ED50) return fatbin_images(bytes);
  if (std::memcmp(bytes, ELFMAG, SELFMAG) == 0) return {cubin_image(bytes)};
  const char* version = std::strstr(bytes, "\n.version ");
  const char* target = std::strstr(bytes, "\n.target sm_");
  if (version == nullptr || target == nullptr) return {};
  const int number = ((version[10] - '0') * 10) + (version[12] - '0');
  return {{std::stoi(target + 12), number, false, false, bytes}};
}

bool fits(const Image& image, int capability) {
  if (image.exact) return image.arch == capability;
  return image.arch <= capability && (image.ptx_version > 0 || image.arch / 10 == capability / 10);
}

// The compiler is a real driver's. It is of one release, so the stand-in judges the PTX's version.
bool compiles(void* compiler, std::string ptx, int capability) {
  const auto create = reinterpret_cast<int (*)(void**, size_t, const char*)>(
      dlsym(compiler, "nvPTXCompilerCreate"));
  const auto run = reinterpret_cast<int (*)(void*, int, const char* const*)>(
      dlsym(compiler, "nvPTXCompilerCompile"));
  if (const size_t newer = ptx.find("\n.version 9."); newer != std::string::npos)
    ptx.replace(newer + 10, 3, "8.8");
  const std::string option = "--gpu-name=sm_" + std::to_string(capability);
  const char* const options = option.c_str();
  void* handle = nullptr;
  return create(&handle, std::strlen(ptx.c_str()), ptx.c_str()) == 0 &&
         run(handle, 1, &options) == 0;
}

// It leaves the traces that the real one does: its compiler in memory, and a file in the cache.
CUresult compile(const Image& image, int capability) {
  if (image.ptx_version > machine().newest_ptx) return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  const char* folder = std::getenv("CUDA_CACHE_PATH");
  const std::string cache = folder != nullptr ? folder : "/dev/null";
  const std::string cached =
      cache + "/" + std::to_string(std::hash<std::string_view>()(image.bytes));
  if (access(cached.c_str(), R_OK) == 0) return CUDA_SUCCESS;
  void* compiler = dlopen((machine().folder + "/libnvidia-ptxjitcompiler.so.1").c_str(), RTLD_NOW);
  if (compiler == nullptr) return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  if (!image.compressed && !compiles(compiler, std::string(image.bytes), capability))
    return CUDA_ERROR_INVALID_PTX;
  sleep(machine().jit_seconds);
  mkdir(cache.c_str(), 0700);
  std::ofstream(cached) << "compiled";
  return CUDA_SUCCESS;
}

}  // namespace

CUresult load_module(const void* image, int capability, Module& module) {
  std::vector<Image> images = images_in(static_cast<const char*>(image));
  if (images.empty()) return CUDA_ERROR_INVALID_IMAGE;
  std::erase_if(images, [&](const Image& one) { return !fits(one, capability); });
  if (images.empty()) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  const Image best = std::ranges::max(
      images, {}, [](const Image& one) { return std::pair(one.ptx_version == 0, one.arch); });
  if (!best.compressed) module.code = best.bytes;
  return best.ptx_version > 0 ? compile(best, capability) : CUDA_SUCCESS;
}

}  // namespace standin
