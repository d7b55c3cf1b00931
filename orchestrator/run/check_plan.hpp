#pragma once

#include <cstdint>

#include "runners/plan.hpp"
#include "stack/stack.hpp"

namespace envmatrix::run {

enum class GpuAttached : uint8_t { no, yes };

// Every check that applies to the cell, in order. With no GPU, those that need one are still
// listed, so that they can be reported as skipped.
runners::Plan plan_checks(const Cell& cell, const stack::Stack& stack, GpuAttached gpu);

}  // namespace envmatrix::run
