#pragma once

#include "history/database.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace envmatrix::history {

class NewerStore : public InfrastructureError {
 public:
  using InfrastructureError::InfrastructureError;
};

// Step N leads from format N to N + 1, and an empty file is format 0. A released step never
// changes.
const Strings& migrations();

// Takes the steps that are due, all or none. Throws NewerStore before it writes anything.
void migrate(Database& database, const Strings& steps);

}  // namespace envmatrix::history
