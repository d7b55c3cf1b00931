#pragma once

#include <optional>
#include <string_view>

#include "model/target.hpp"

namespace envmatrix::facts {

// The GPU of a cloud's instance type ("g5.xlarge") or accelerator type ("nvidia-tesla-t4").
std::optional<Gpu> gpu_of_cloud_type(std::string_view type);

}  // namespace envmatrix::facts
