#pragma once

#include <string>

namespace envmatrix::verdict::check_names {

// The built-in checks. A framework's check has the framework's name.
inline const std::string device = "device";
inline const std::string kernels = "kernels";
inline const std::string load = "load";
inline const std::string extensions = "extensions";
inline const std::string modules = "modules";
inline const std::string cudart = "cudart";
inline const std::string cublas = "cublas";
inline const std::string cudnn = "cudnn";
inline const std::string cufft = "cufft";
inline const std::string nvrtc = "nvrtc";
inline const std::string nvcc = "nvcc";
inline const std::string require = "require";

// Stands, in Finding::disproved_by, for any check that the matrix file adds.
inline const std::string any_of_the_matrix = "*";

// What is checked of a framework where there is no GPU.
inline std::string import_of(const std::string& framework) { return "import-" + framework; }

}  // namespace envmatrix::verdict::check_names
