#pragma once

#include "model/check_report.hpp"
#include "stack/stack.hpp"

namespace envmatrix::verdict {

// Judges the checks of a cell together with its prediction, and fills in the result, whose target
// is set. The evidence is `measured` only if the reports show a working GPU that matches the
// target.
void judge_cell(const stack::Stack& stack, const std::vector<CheckReport>& reports,
                CellResult& cell);

}  // namespace envmatrix::verdict
