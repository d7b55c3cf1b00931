#pragma once

#include "model/inspection.hpp"
#include "report/findings_list.hpp"

namespace envmatrix::report {

// Where no GPU was asked about, a line for each generation. Then what it holds.
void print_inspection(Page& page, const Inspection& inspection, Detail detail);

}  // namespace envmatrix::report
