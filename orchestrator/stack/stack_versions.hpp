#pragma once

#include "stack/stack.hpp"

namespace envmatrix::stack {

// The package that installed the file, if one did.
const Package* package_of(const Inventory& inventory, const std::string& path);

// Its version, and the CUDA and cuDNN versions that it declares.
void read_declared_versions(const Inventory& inventory, InstalledFramework& framework);

// The CUDA version that a file was built with, by its PTX or the runtime that it asks for.
std::optional<Version> cuda_of_binary(const Binary& binary);

// By its package, or else its real file name.
std::optional<Version> version_of_library(const Inventory& inventory, const std::string& path);

// The environment's nvcc or ptxas, with its CUDA version where that shows.
std::optional<VendorLibrary> find_compiler(const Stack& stack, const std::string& name);

// Fills in `cuda` and `held_cuda`, once the subjects are known.
void settle_cuda_versions(Stack& stack);

}  // namespace envmatrix::stack
