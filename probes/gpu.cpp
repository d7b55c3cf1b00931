#include "gpu.hpp"

#include <glob.h>

namespace probe {
namespace {

constexpr const char* driver_soname = "libcuda.so.1";

std::string driver_error(const Library& library, int status) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (auto* get_name = library.find(api::cuGetErrorName)) get_name(status, &name);
  if (auto* get_text = library.find(api::cuGetErrorString)) get_text(status, &text);
  return text_or_empty(name) + (text != nullptr ? std::string(": ") + text : "");
}

// Where toolkits and device plug-ins mount the driver. An image's loader may not look there.
std::vector<std::string> driver_files() {
  std::vector<std::string> files;
  for (const std::string folder :
       {"/usr/lib/*-linux-gnu", "/usr/lib64", "/usr/lib/*-linux-gnu/nvidia/current",
        "/usr/lib/*-linux-gnu/nvidia", "/usr/lib/*-linux-gnu/tegra", "/usr/lib/wsl/lib",
        "/usr/lib/wsl/drivers/*", "/usr/local/nvidia/lib64", "/usr/local/nvidia/lib"}) {
    glob_t found = {};
    if (glob((folder + "/" + driver_soname).c_str(), 0, nullptr, &found) == 0)
      files.insert(files.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
  }
  return files;
}

struct Driver {
  Library library;
  std::string unlisted_folder;
};

Driver open_driver() {
  std::vector<std::string> names = driver_files();
  names.insert(names.begin(), driver_soname);
  std::string first_error;
  for (const std::string& name : names) {
    try {
      Library library(name);
      library.name_error = driver_error;
      return {library, folder_of(name)};
    } catch (const Failure& failure) {
      if (first_error.empty()) first_error = failure.what();
    }
  }
  throw Failure("there is no NVIDIA driver: " + first_error, "no-driver");
}

const Driver& opened_driver() {
  static const Driver opened = open_driver();
  return opened;
}

}  // namespace

const Library& driver() { return opened_driver().library; }

const std::string& unlisted_driver_folder() { return opened_driver().unlisted_folder; }

void use_gpu() {
  int device = 0;
  api::Handle context = nullptr;
  driver().check(api::cuInit, 0U);
  driver().check(api::cuDeviceGet, &device, 0);
  driver().check(api::cuDevicePrimaryCtxRetain, &context, device);
  driver().check(api::cuCtxSetCurrent, context);
}

int compute_capability(int ordinal) {
  int device = 0;
  int major = 0;
  int minor = 0;
  driver().check(api::cuDeviceGet, &device, ordinal);
  driver().check(api::cuDeviceGetAttribute, &major, api::attribute_major, device);
  driver().check(api::cuDeviceGetAttribute, &minor, api::attribute_minor, device);
  return (major * 10) + minor;
}

void synchronize() { driver().check(api::cuCtxSynchronize); }

}  // namespace probe
