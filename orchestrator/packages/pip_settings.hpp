#pragma once

#include <string>

#include "util/process.hpp"
#include "util/text.hpp"

namespace envmatrix::packages {

// The command that runs a Python that has pip; empty if there is none.
const Strings& python_with_pip();
// PYTHONPATH without the entries that stand for the current folder, which may be anybody's
// checkout.
std::string safe_python_path();

// Where the user's pip looks for packages, by its files and variables.
struct PipSettings {
  Strings indexes;
  Strings extra_indexes;
  Strings find_links;
  bool no_index = false;
};

// pip itself is asked, once. Throws InfrastructureError if it cannot read them.
const PipSettings& pip_settings();

}  // namespace envmatrix::packages
