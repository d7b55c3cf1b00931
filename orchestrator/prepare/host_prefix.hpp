#pragma once

#include "model/inventory.hpp"
#include "util/files.hpp"

namespace envmatrix::prepare {

// A conda environment or virtualenv on this host, with the editable installs and the host's CUDA
// libraries and compilers that it would see. `env` is laid over the caller's variables.
Inventory prefix_inventory(const fs::path& prefix, const Variables& env);

}  // namespace envmatrix::prepare
