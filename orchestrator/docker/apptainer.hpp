#pragma once

#include "util/files.hpp"
#include "util/process.hpp"

namespace envmatrix::docker {

// These throw InfrastructureError.

fs::path apptainer_program();

// `command` holds the arguments alone. Its large temporary files go below `scratch`. Returns what
// it printed.
std::string run_apptainer(Command command, const fs::path& scratch);

}  // namespace envmatrix::docker
