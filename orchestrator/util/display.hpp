#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "util/text.hpp"

namespace envmatrix {

// Foreign text made safe for a terminal: no escape sequences, no control characters but line
// breaks, and only valid UTF-8.
std::string printable(std::string_view text);

// Printable, and with no line break.
std::string one_line(std::string_view text);

// Terminal columns taken by printable text.
size_t display_width(std::string_view text);

std::string padded(std::string_view text, size_t width);

// Cut to `width`, ending in "..." if anything was lost.
std::string shortened(std::string_view text, size_t width);

// Lines of at most `width` columns. A longer word, such as a path, stays whole on its line.
Strings wrapped(std::string_view text, size_t width);

// "1.2 GB".
std::string size_in_words(uint64_t bytes);

}  // namespace envmatrix
