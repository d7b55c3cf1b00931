#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace envmatrix::yaml {

// These throw InputError.

// "90s", "10m", "1h30m", or a number of seconds.
std::chrono::milliseconds parse_duration(std::string_view text);

// "512m", "2g", "2GB", or a number of bytes. The units are powers of 1024, as Docker's are.
uint64_t parse_size(std::string_view text);

}  // namespace envmatrix::yaml
