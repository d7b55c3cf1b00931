#pragma once

#include "explain/explain.hpp"

// Pieces of pastes, written for these tests in the form that each tool prints.
namespace envmatrix {

inline Explanation explained(const std::string& paste, const Strings& gpus = {}) {
  MemorySource source(paste);
  return explain::explain(source, {"the paste", gpus, ""});
}

inline std::string collect_env(const std::string& torch, const std::string& cuda,
                               const std::string& gpu, const std::string& driver,
                               const std::string& nvcc = "Could not collect") {
  return "Collecting environment information...\nPyTorch version: " + torch +
         "\nIs debug build: False\nCUDA used to build PyTorch: " + cuda +
         "\nOS: Debian GNU/Linux 12 (bookworm) (x86_64)\nPython version: 3.10.9 (64-bit "
         "runtime)\nCUDA runtime version: " +
         nvcc + "\nGPU models and configuration: GPU 0: " + gpu +
         "\nNvidia driver version: " + driver +
         "\nVersions of relevant libraries:\n[pip3] pytorch-lightning==1.9.5\n[pip3] "
         "open-clip-torch==2.20.0\n";
}

inline std::string nvidia_smi(const std::string& driver, const std::string& cuda,
                              const std::string& gpu) {
  return "| NVIDIA-SMI " + driver + "    Driver Version: " + driver + "    CUDA Version: " + cuda +
         "     |\n|---------------+-------+-------+\n|   0  " + gpu +
         "            Off  | 00000000:00:04.0 Off |     0 |\n| N/A   41C    P8     9W /  70W |     "
         " 0MiB / 15109MiB |      0%      Default |\n";
}

inline std::string frame(const std::string& path, const std::string& call) {
  return "  File \"" + path + "\", line 40, in forward\n    " + call + "\n";
}

inline const std::string no_image =
    "RuntimeError: CUDA error: no kernel image is available for execution on the device";
inline const std::string bad_function = "RuntimeError: CUDA error: invalid device function";
inline const std::string in_torch =
    "Traceback (most recent call last):\n" + frame("/app/model.py", "x = self.conv(x)") +
    frame("/opt/venv/lib/python3.10/site-packages/torch/nn/modules/conv.py", "F.conv2d(x)") +
    no_image + "\n";
inline const std::string in_extension =
    "Traceback (most recent call last):\n" + frame("/app/model.py", "x = align(x)") +
    frame("/app/roi/align.py", "return roi_cuda.forward(x)") +
    frame("/opt/venv/lib/python3.10/site-packages/torch/_ops.py", "return self._op(*args)") +
    no_image + "\n";

}  // namespace envmatrix
