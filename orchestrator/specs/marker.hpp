#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace envmatrix::specs {

// The values of PEP 508's variables, such as sys_platform.
using MarkerValues = std::map<std::string, std::string>;

// Those of CPython on Linux. `machine` is as uname gives it.
MarkerValues linux_markers(const std::string& python, const std::string& machine);

bool is_marker(std::string_view text);
// Nothing if it is no marker, or asks for a variable that has no value here.
std::optional<bool> marker_holds(std::string_view text, const MarkerValues& values);

}  // namespace envmatrix::specs
