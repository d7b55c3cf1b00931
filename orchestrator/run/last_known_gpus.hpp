#pragma once

#include "runners/runner.hpp"

namespace envmatrix::run {

// The GPUs that the runner had when it last worked. While it does not, their cells are errors: a
// prediction in their place would hide that a machine is down. Notes them if it works now.
std::vector<Device> last_known_gpus(runners::Runner& runner, const fs::path& cache_folder);

}  // namespace envmatrix::run
