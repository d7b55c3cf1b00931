#pragma once

#include "stack/stack.hpp"

namespace envmatrix::stack {

// Fills in the stack's frameworks, subjects, libraries and what is missing, from its inventory,
// demands and sites.
void assign_roles(Stack& stack);

}  // namespace envmatrix::stack
