#pragma once

#include <memory>

#include "report/format.hpp"

namespace envmatrix::report {

// The shape of docs/json.md. Fields may be added; none is ever renamed or removed.
std::unique_ptr<Format> json_format();

}  // namespace envmatrix::report
