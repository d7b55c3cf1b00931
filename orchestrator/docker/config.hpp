#pragma once

// The docker CLI's own settings. Heavy: for source files only.

#include "util/files.hpp"
#include "util/json.hpp"

namespace envmatrix::docker {

fs::path config_folder();

// Null if there is none. Throws InfrastructureError.
Json read_config();

}  // namespace envmatrix::docker
