#pragma once

#include <optional>

#include "prepare/preparer.hpp"

namespace envmatrix::prepare {

// The environment as the catalog has it, if it is nothing but exactly pinned packages that the
// catalog holds together. Entries have no symbols, so none is ever mixed with another package.
std::optional<PreparedEnvironment> from_catalog(const Environment& environment,
                                                const std::string& python);

}  // namespace envmatrix::prepare
