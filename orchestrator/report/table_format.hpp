#pragma once

#include <memory>

#include "report/findings_list.hpp"
#include "report/format.hpp"

namespace envmatrix::report {

// For people. Colour adds emphasis, and never meaning.
std::unique_ptr<Format> table_format(Colour colour, Detail detail);

}  // namespace envmatrix::report
