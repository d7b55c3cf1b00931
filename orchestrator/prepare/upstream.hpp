#pragma once

#include "model/upstream.hpp"

namespace envmatrix::prepare {

// Asks the registry itself, and the user's own pip.
Upstream live_upstream();

}  // namespace envmatrix::prepare
