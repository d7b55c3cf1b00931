#include <array>
#include <cstdio>

#include "checks.hpp"
#include "gpu.hpp"

namespace probe {
namespace {

bool is_driver_version(const std::string& word) {
  return word.find('.') >= 3 && word.find('.') != std::string::npos &&
         word.find_first_not_of("0123456789.") == std::string::npos;
}

// The kernel driver's. libcuda's own name may be that of a newer compat library.
std::string driver_version() {
  const std::string path = driver().path();
  for (const std::string& folder : {std::string(), folder_of(path) + "/"}) {
    try {
      const Library nvml(folder + "libnvidia-ml.so.1");
      std::array<char, 80> version = {};
      nvml.check(api::nvmlInit_v2);
      nvml.check(api::nvmlSystemGetDriverVersion, version.data(),
                 static_cast<unsigned>(version.size()));
      return version.data();
    } catch (const Failure&) {
      continue;
    }
  }
  std::string words;
  try {
    words = read_file("/proc/driver/nvidia/version");
  } catch (const Failure&) {
    words = path.substr(path.find(".so.") + 4);
  }
  for (size_t at = 0; at < words.size();) {
    const size_t end = std::min(words.find_first_of(" \n", at), words.size());
    if (is_driver_version(words.substr(at, end - at))) return words.substr(at, end - at);
    at = end + 1;
  }
  return "";
}

// Empty on drivers before CUDA 9.2. Only the second version tells MIG slices apart.
std::string uuid_of(int device, const std::string& name) {
  auto* get_uuid = driver().find(api::cuDeviceGetUuid_v2);
  if (get_uuid == nullptr) get_uuid = driver().find(api::cuDeviceGetUuid);
  std::array<unsigned char, 16> bytes = {};
  if (get_uuid == nullptr || get_uuid(bytes.data(), device) != 0) return "";
  std::string uuid = name.find("MIG") != std::string::npos ? "MIG" : "GPU";
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::array<char, 3> hex = {};
    std::snprintf(hex.data(), hex.size(), "%02x", bytes[i]);
    uuid += std::string(i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "") + hex.data();
  }
  return uuid;
}

void describe_device(int ordinal, Notes& notes) {
  int device = 0;
  std::array<char, 256> name = {};
  driver().check(api::cuDeviceGet, &device, ordinal);
  driver().check(api::cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, device);
  const std::string capability = std::to_string(compute_capability(ordinal));
  notes.facts = {
      {"name", name.data()}, {"uuid", uuid_of(device, name.data())}, {"capability", capability}};
  notes.detail = std::string(name.data()) + " (sm_" + capability + ")";
}

}  // namespace

void list_devices(const Arguments& /*none*/) {
  int count = 0;
  step("driver", [&](Notes& notes) {
    notes.facts["library"] = driver().path();
    notes.facts["unlisted-folder"] = unlisted_driver_folder();
    int cuda = 0;
    driver().check(api::cuDriverGetVersion, &cuda);
    notes.facts["cuda"] = std::to_string(cuda / 1000) + "." + std::to_string(cuda % 1000 / 10);
    driver().check(api::cuInit, 0U);
    driver().check(api::cuDeviceGetCount, &count);
    if (count == 0) throw Failure("no CUDA-capable device is detected");
    notes.facts["version"] = driver_version();
    notes.detail = "driver " + notes.facts["version"] + " for CUDA " + notes.facts["cuda"] + ", " +
                   notes.facts["library"];
  });
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    step("gpu", [&](Notes& notes) { describe_device(ordinal, notes); });
  }
}

void check_device(const Arguments& none) {
  list_devices(none);
  if (any_step_failed()) return;
  step("context", [](Notes& notes) {
    use_gpu();
    size_t free = 0;
    size_t total = 0;
    driver().check(api::cuMemGetInfo_v2, &free, &total);
    notes.facts = {{"free", std::to_string(free)}, {"total", std::to_string(total)}};
  });
}

}  // namespace probe
