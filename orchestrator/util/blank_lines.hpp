#pragma once

// Header-only, since the probe is built apart from the rest and uses it too.

#include <algorithm>
#include <string>
#include <string_view>

namespace envmatrix {

// Overwrites with spaces each line of `text` that holds `marker`. Offsets stay as they were.
inline void blank_lines_with(std::string_view marker, std::string& text) {
  for (size_t at = text.find(marker); at != std::string::npos; at = text.find(marker, at)) {
    const size_t start = text.find_last_of("\r\n", at) + 1;
    const size_t length = std::min(text.find_first_of("\r\n", at), text.size()) - start;
    text.replace(start, length, length, ' ');
  }
}

}  // namespace envmatrix
