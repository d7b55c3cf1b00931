#pragma once

#include "model/reported_environment.hpp"
#include "report/findings_list.hpp"

namespace envmatrix {

// The setup that was read, then for each GPU the cause, its lines and its fixes.
void print_explanation(Page& page, const Explanation& explanation, Detail detail);

}  // namespace envmatrix
