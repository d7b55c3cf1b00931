#pragma once

#include "model/cleaning.hpp"
#include "model/report.hpp"
#include "report/page.hpp"

namespace envmatrix::report {

void print_changes(Page& page, const Comparison& comparison);
void print_runs(Page& page, const std::vector<RunSummary>& runs);
void print_cell_history(Page& page, const std::vector<Report>& runs);
void print_cleaning(Page& page, const Cleaning& cleaning);

}  // namespace envmatrix::report
