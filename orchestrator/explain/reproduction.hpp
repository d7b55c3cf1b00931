#pragma once

#include "model/reported_environment.hpp"

namespace envmatrix::explain {

// A matrix file with the setup that was explained beside the nearest builds that work on its GPUs.
// Throws InputError if the paste names no framework.
std::string reproducing_matrix(const Explanation& explanation);

}  // namespace envmatrix::explain
