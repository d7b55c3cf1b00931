#pragma once

#include "model/report.hpp"
#include "report/page.hpp"

namespace envmatrix::report {

// "pass [M]", "fail (p)", "no-build".
std::string short_verdict(const CellResult& cell);

// The sentences below a grid: how many cells and checks came to what, and what its marks mean.
Strings tally_lines(const std::vector<CellResult>& cells, Detail detail = Detail::all);

}  // namespace envmatrix::report
