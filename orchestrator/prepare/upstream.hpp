#pragma once

#include "model/upstream.hpp"

namespace envmatrix {

// Asks the registry itself, and the user's own pip.
Upstream live_upstream();

}  // namespace envmatrix
