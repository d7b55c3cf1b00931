#pragma once

#include "model/result.hpp"
#include "stack/stack.hpp"

namespace envmatrix::verdict {

// What the environment's files say of the target. A target with no GPU gets what holds on any.
Findings predict(const stack::Stack& stack, const Target& target);

// Fills in all that the stack and the findings say of the cell, whose target is set.
void fill_result(const stack::Stack& stack, Findings findings, CellResult& cell);

}  // namespace envmatrix::verdict
