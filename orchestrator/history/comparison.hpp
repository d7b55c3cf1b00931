#pragma once

#include "model/report.hpp"

namespace envmatrix::history {

// The changes from one set of cells to another, most important first.
std::vector<Change> changes_between(const std::vector<CellResult>& before,
                                    const std::vector<CellResult>& after);

// Its cells, with the verdict that an `error` or `unknown` had before, where the report tells that.
std::vector<CellResult> as_baseline(const Report& report);

// Several machines' results as one. Of the same cell with the same digest, a measured one goes
// before a predicted one, and then the later; with different digests, both stay.
Report merged(const std::vector<Report>& reports);

}  // namespace envmatrix::history
