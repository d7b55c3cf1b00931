#pragma once

// The checks that are built into the probe. Each runs in a process of its own, as
// `envmatrix-probe check NAME ARGUMENT...`, since many CUDA errors last until the process ends.

#include "steps.hpp"

namespace probe {

void list_devices(const Arguments& none);
void check_device(const Arguments& none);
void check_kernels(const Arguments& none);

void check_load(const Arguments& libraries);

// Four arguments for each fatbin: its subject, and the file, offset and size where it lies.
void check_modules(const Arguments& fatbins);

void check_cudart(const Arguments& library);
void check_cublas(const Arguments& library);
void check_cudnn(const Arguments& library);
void check_cufft(const Arguments& library);

// The compiler, the architecture as 86, and "launch" or "compile". With "preload" after them,
// NVRTC is given the builtins that lie beside it.
void check_nvrtc(const Arguments& arguments);
void check_nvcc(const Arguments& arguments);

// Launches the kernels of kernels.cu from a fatbin, cubin or PTX text, and compares every value.
// `fallback` is loaded instead if the driver refuses the image.
void run_kernels(const std::string& image, const std::string& fallback = "");

}  // namespace probe
