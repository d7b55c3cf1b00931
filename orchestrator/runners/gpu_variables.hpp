#pragma once

#include "model/inventory.hpp"
#include "model/target.hpp"

namespace envmatrix::runners {

// A device's index is its place on the bus. CUDA's own order is by speed, while NVML's, and so that
// of the container toolkit and of parts of torch and vLLM, is this one.
inline const Variables in_bus_order = {{"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}};

// For a process that could see every GPU, the variables that leave it this one.
Variables only_gpu(const Device& device);

// For processes of this host, where a scheduler may have allotted GPUs: the variables under which
// to list them, and those that give a process one that was listed, or none.
Variables host_gpu_order();
Variables only_host_gpu(const std::optional<Device>& device);

}  // namespace envmatrix::runners
