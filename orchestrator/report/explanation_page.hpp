#pragma once

#include "model/reported_environment.hpp"
#include "report/findings_list.hpp"

namespace envmatrix::report {

// For each GPU the cause, its lines and its fixes. Then the setup that was read.
void print_explanation(Page& page, const Explanation& explanation, Detail detail);

}  // namespace envmatrix::report
