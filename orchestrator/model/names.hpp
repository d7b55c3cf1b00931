#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "util/text.hpp"

namespace envmatrix {

// The public name of each value of an enum, in its order. Each such enum has an all_names beside
// it.
template <typename Word>
const Strings& names() {
  return all_names(Word());
}

template <typename Word>
const std::string& name_of(Word word) {
  return names<Word>().at(static_cast<size_t>(word));
}

template <typename Word>
std::optional<Word> parse_word(std::string_view name) {
  const Strings& all = names<Word>();
  const auto found = std::ranges::find(all, name);
  if (found == all.end()) return std::nullopt;
  return static_cast<Word>(found - all.begin());
}

}  // namespace envmatrix
