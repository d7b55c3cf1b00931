#pragma once

#include "report/grid.hpp"

namespace envmatrix::report {

// Grouped by cause, and each fix once with the cells that it is for. Usually only those that
// decided a cell's verdict.
void print_findings(Page& page, const Grid& grid, Detail detail);

// The drivers that the working cells need.
void print_drivers(Page& page, const Grid& grid);

// "450.80.02 or newer", "384.81 to 580".
std::string drivers_in_words(const DriverRange& range);

}  // namespace envmatrix::report
