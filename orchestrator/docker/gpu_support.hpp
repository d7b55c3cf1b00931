#pragma once

#include <vector>

#include "docker/container.hpp"

namespace envmatrix::docker {

// The kinds of request by which this engine might give a container a GPU, in the order to try them.
// None if it plainly cannot.
std::vector<GpuRequest::Kind> possible_gpu_requests(Engine& engine);

}  // namespace envmatrix::docker
