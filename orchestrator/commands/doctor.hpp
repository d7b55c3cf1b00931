#pragma once

#include <vector>

#include "model/diagnosis.hpp"
#include "runners/fleet.hpp"

namespace envmatrix::commands {

// What this host and the runners have of what envmatrix can use, and how to fix what they lack.
std::vector<Diagnosis> examine_host(runners::Fleet& fleet, const fs::path& cache_folder);

}  // namespace envmatrix::commands
