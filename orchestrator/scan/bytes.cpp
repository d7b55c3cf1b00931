#include "scan/bytes.hpp"

#include <array>

namespace envmatrix::scan {

// Tests 64 places at a time for the needle's first and last bytes. memmem is several times slower
// on needles this short.
size_t find_bytes(std::string_view haystack, std::string_view needle) {
  using Lanes = char __attribute__((vector_size(16)));
  constexpr size_t block = 4 * sizeof(Lanes);
  const auto load = [&](size_t offset) {
    Lanes lanes;
    std::memcpy(&lanes, haystack.data() + offset, sizeof lanes);
    return lanes;
  };
  const size_t reach = needle.size() - 1;
  const auto candidates = [&](size_t at) {
    return (load(at) == needle.front()) & (load(at + reach) == needle.back());
  };
  size_t at = 0;
  for (; at + block + reach <= haystack.size(); at += block) {
    const auto any =
        candidates(at) | candidates(at + 16) | candidates(at + 32) | candidates(at + 48);
    std::array<uint64_t, 2> halves = {};
    std::memcpy(halves.data(), &any, sizeof any);
    if ((halves[0] | halves[1]) == 0) continue;
    const size_t found = haystack.substr(at, block + reach).find(needle);
    if (found != std::string_view::npos) return at + found;
  }
  return haystack.find(needle, at);
}

}  // namespace envmatrix::scan
