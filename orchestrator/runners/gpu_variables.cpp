#include "runners/gpu_variables.hpp"

#include "util/files.hpp"

namespace envmatrix::runners {
namespace {

const std::string visible = "CUDA_VISIBLE_DEVICES";

Strings allotted_gpus() { return split(environment_variable(visible.c_str()).value_or(""), ','); }

}  // namespace

Variables only_gpu(const Device& device) {
  Variables env = in_bus_order;
  // torch 1.13 and vLLM cannot parse a UUID, but a MIG slice has no index.
  env[visible] = device.uuid.starts_with("MIG") ? device.uuid : std::to_string(device.index);
  return env;
}

// An allotment's numbers mean what they did to whoever wrote it.
Variables host_gpu_order() {
  if (allotted_gpus().empty()) return in_bus_order;
  return {
      {"CUDA_DEVICE_ORDER", environment_variable("CUDA_DEVICE_ORDER").value_or("FASTEST_FIRST")}};
}

Variables only_host_gpu(const std::optional<Device>& device) {
  if (!device) return {{visible, ""}};
  const Strings allotted = allotted_gpus();
  const auto place = static_cast<size_t>(device->index);
  if (place >= allotted.size()) return only_gpu(*device);
  Variables env = host_gpu_order();
  env[visible] = allotted[place];
  return env;
}

}  // namespace envmatrix::runners
