#pragma once

#include <optional>

#include "prepare/preparer.hpp"
#include "runners/runner.hpp"
#include "stack/stack.hpp"
#include "util/once.hpp"

namespace envmatrix::run {

// An environment that has been prepared, and what its cells share.
struct ReadyEnvironment {
  prepare::PreparedEnvironment prepared;
  OncePerKey<stack::Stack> stacks;
  OncePerKey<runners::JobOutcome> common_checks;  // those that are the same for every target
  OncePerKey<bool> holders;                       // by runner: whether it had the image at first
};

// How far a cell is to be tested.
struct Placement {
  runners::Runner* runner = nullptr;  // null if no check is run
  std::optional<Device> device = {};
  std::string why_not = {};  // for the checks that are skipped
};

// Runs the cell's checks, and judges it. A problem ends in the cell's `error`, and is not thrown.
CellResult run_cell(const Cell& cell, ReadyEnvironment& environment, const Placement& placement);

// A measured failure is tried again. One that then passes is a warning, and is marked flaky.
CellResult run_with_retries(const Cell& cell, ReadyEnvironment& environment,
                            const Placement& placement, int retries);

// For a cell whose environment could not be had.
CellResult cell_without_environment(const Cell& cell, Finding reason);

}  // namespace envmatrix::run
