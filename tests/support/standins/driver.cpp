// The stand-in libcuda: devices, contexts and memory.

#include "driver.hpp"

#include <cstring>

#include "faults.hpp"

using standin::machine;

namespace {

bool initialized = false;
std::map<CUdeviceptr, std::string, std::greater<>> allocations;

struct Error {
  const char* name;
  const char* text;
};

// clang-format off
#define STANDIN_ERROR(name, text) {CUDA_ERROR_##name, {"CUDA_ERROR_" #name, text}}
const std::map<CUresult, Error> errors = {
    STANDIN_ERROR(INVALID_VALUE, "invalid argument"),
    STANDIN_ERROR(OUT_OF_MEMORY, "out of memory"),
    STANDIN_ERROR(NOT_INITIALIZED, "initialization error"),
    STANDIN_ERROR(DEVICE_UNAVAILABLE, "CUDA-capable device(s) is/are busy or unavailable"),
    STANDIN_ERROR(NO_DEVICE, "no CUDA-capable device is detected"),
    STANDIN_ERROR(INVALID_DEVICE, "invalid device ordinal"),
    STANDIN_ERROR(INVALID_IMAGE, "device kernel image is invalid"),
    STANDIN_ERROR(INVALID_CONTEXT, "invalid device context"),
    STANDIN_ERROR(NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device"),
    STANDIN_ERROR(ECC_UNCORRECTABLE, "uncorrectable ECC error encountered"),
    STANDIN_ERROR(INVALID_PTX, "a PTX JIT compilation failed"),
    STANDIN_ERROR(JIT_COMPILER_NOT_FOUND, "PTX JIT compiler library not found"),
    STANDIN_ERROR(UNSUPPORTED_PTX_VERSION, "the provided PTX was compiled with an unsupported toolchain."),
    STANDIN_ERROR(NOT_FOUND, "named symbol not found"),
    STANDIN_ERROR(ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    STANDIN_ERROR(LAUNCH_FAILED, "unspecified launch failure"),
    STANDIN_ERROR(SYSTEM_NOT_READY, "system not yet initialized"),
    STANDIN_ERROR(SYSTEM_DRIVER_MISMATCH, "system has unsupported display driver / cuda driver combination"),
    STANDIN_ERROR(COMPAT_NOT_SUPPORTED_ON_DEVICE, "forward compatibility was attempted on non supported HW"),
    STANDIN_ERROR(UNKNOWN, "unknown error")};
// clang-format on

CUresult describe(CUresult error, const char* Error::* part, const char** words) {
  *words = errors.contains(error) ? errors.at(error).*part : nullptr;
  return *words != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult fault(const char* function) {
  return static_cast<CUresult>(std::max(standinFault(function), 0));
}

CUresult device_refusal(const char* function, CUdevice device) {
  if (!initialized) return CUDA_ERROR_NOT_INITIALIZED;
  if (static_cast<size_t>(device) >= machine().gpus.size()) return CUDA_ERROR_INVALID_DEVICE;
  return fault(function);
}

size_t free_bytes() {
  size_t free = machine().free_bytes;
  for (const auto& [address, bytes] : allocations) free -= bytes.size();
  return free;
}

}  // namespace

CUresult standin::refusal(const char* function) {
  if (!initialized) return CUDA_ERROR_NOT_INITIALIZED;
  if (current_context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return sticky_error != CUDA_SUCCESS ? sticky_error : fault(function);
}

char* standin::device_bytes(CUdeviceptr address, size_t size) {
  const auto found = allocations.lower_bound(address);
  if (found == allocations.end() || address + size > found->first + found->second.size())
    return nullptr;
  return found->second.data() + (address - found->first);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return describe(error, &Error::name, name);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return describe(error, &Error::text, text);
}

CUresult cuDriverGetVersion(int* version) {
  *version = machine().cuda;
  return CUDA_SUCCESS;
}

// NVIDIA's own libraries ask for private tables, and do without where there are none.
CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult error = fault("cuInit")) return error;
  initialized = !machine().gpus.empty();
  return initialized ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(machine().gpus.size());
  return device_refusal("cuDeviceGetCount", 0);
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return device_refusal("cuDeviceGet", ordinal);
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  if (const CUresult error = device_refusal("cuDeviceGetName", device)) return error;
  std::strncpy(name, machine().gpus[device].name.c_str(), size);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  if (const CUresult error = device_refusal("cuDeviceGetUuid", device)) return error;
  std::string digits = machine().gpus[device].uuid.substr(4);
  std::erase(digits, '-');
  for (size_t i = 0; i < sizeof uuid->bytes; ++i)
    uuid->bytes[i] = static_cast<char>(std::stoi(digits.substr(2 * i, 2), nullptr, 16));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  if (const CUresult error = device_refusal("cuDeviceGetAttribute", device)) return error;
  const bool major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  if (!major && attribute != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
    return CUDA_ERROR_INVALID_VALUE;
  const int capability = machine().gpus[device].capability;
  *value = major ? capability / 10 : capability % 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  static std::map<CUdevice, CUctx_st> contexts;
  if (const CUresult error = device_refusal("cuDevicePrimaryCtxRetain", device)) return error;
  *context = &(contexts[device] = {&machine().gpus[device]});
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  standin::current_context = context;
  return initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuCtxSynchronize() { return standin::refusal("cuCtxSynchronize"); }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *free = free_bytes();
  *total = size_t{12} << 30U;
  return standin::refusal("cuMemGetInfo");
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  static CUdeviceptr next = 0x1234'0000'0000;
  if (const CUresult error = standin::refusal("cuMemAlloc")) return error;
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (size > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = next += CUdeviceptr{1} << 32U;
  allocations[*address].assign(size, '\x7f');  // fresh memory is not zero
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  if (const CUresult error = standin::refusal("cuMemFree")) return error;
  return allocations.erase(address) == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  if (const CUresult error = standin::refusal("cuMemcpyHtoD")) return error;
  char* bytes = standin::device_bytes(to, size);
  if (bytes == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(bytes, from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  if (const CUresult error = standin::refusal("cuMemcpyDtoH")) return error;
  const char* bytes = standin::device_bytes(from, size);
  if (bytes == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(to, bytes, size);
  return CUDA_SUCCESS;
}
