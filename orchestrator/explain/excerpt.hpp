#pragma once

#include <string>

#include "util/byte_source.hpp"

namespace envmatrix::explain {

// What matters of a log of any length, as UTF-8 and in a few megabytes at most: its start, its end,
// and between them the first lines of each telling kind, with those that lead up to an error.
// Throws InputError for input that is empty or is not text.
std::string read_excerpt(ByteSource& log, const std::string& name);

}  // namespace envmatrix::explain
