#pragma once

#include <string_view>

#include "facts/signatures.hpp"
#include "model/reported_environment.hpp"

namespace envmatrix::explain {

// What a log, an environment report or a line of plain words says of the setup.
ReportedEnvironment read_setup(std::string_view text);

// Its error messages, the most telling first.
std::vector<facts::SignatureMatch> read_errors(std::string_view text);

}  // namespace envmatrix::explain
