#pragma once

#include <string>

#include "model/sites.hpp"

namespace envmatrix::stack {

// An image can hold several Pythons. These are the site-packages folders that count: those of the
// Python on PATH or, where these hold no GPU software, those of the one that does.
Strings active_sites(const Inventory& inventory);

// The Python that imports from these folders; empty if the environment has none.
std::string python_for(const Inventory& inventory, const Strings& sites);

}  // namespace envmatrix::stack
