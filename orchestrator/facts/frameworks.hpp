#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/target.hpp"
#include "util/text.hpp"

namespace envmatrix {

// A framework is this row and a script in probes/frameworks/.
struct Framework {
  std::string name;         // as it is imported
  std::string script;       // which runs its checks
  Strings packages;         // the names that it is installed under; "*" ends a prefix
  Strings folders;          // its folders in site-packages
  Strings entry_files;      // how the names start of the libraries that using the GPU loads
  Strings kernel_files;     // likewise, of those that hold its own kernels
  Strings build_files;      // below site-packages; they say which CUDA it was built for
  Strings opens;            // library families that it needs, but opens at run time
  std::string compiler;     // "nvrtc" or "ptxas", if it compiles most kernels at run time
  Strings companions;       // packages that refuse another CUDA version than its own
  std::string gpu_install;  // how to get a GPU build
  Strings tests_for = {};   // further families without which it does not use the GPU
};

const std::vector<Framework>& frameworks();

// The framework that is installed under this name; null for any other package.
const Framework* framework_of_package(std::string_view package);

// Whether the name shows a library of a framework's own kernels, also outside its package.
bool is_framework_library(std::string_view path);

// A build that `pip install` gets from PyPI, to offer as a fix.
struct Release {
  std::string framework;
  Version version;
  Version cuda;
  std::vector<int> architectures;  // with machine code in its kernels
};

// The release nearest to `near` that has machine code for the GPU and runs on the driver.
const Release* nearest_working_release(const std::string& framework, const Version& near,
                                       const Target& target);

}  // namespace envmatrix
