#pragma once

#include "model/reported_environment.hpp"
#include "search/analyzed_build.hpp"

namespace envmatrix {

// The builds nearest to the paste's own that work on all the targets, best first.
Shelf nearest_working(const Setup& setup, const std::vector<Target>& targets);

// Where another build or driver is the mend, puts the exact command into the finding, and a second
// way that leaves the driver or the pinned release alone. `own` is the build at fault.
void add_remedies(const Setup& setup, const ShelvedBuild& own, const Target& target,
                  Finding& finding);

}  // namespace envmatrix
