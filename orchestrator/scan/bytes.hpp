#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace envmatrix::scan {

// A file or archive does not follow its own format.
class MalformedData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The one way to read foreign bytes: every access is checked, and throws MalformedData.
// All formats read here are little-endian, as are the hosts.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : bytes_(bytes) {}

  std::string_view slice(uint64_t offset, uint64_t length) const {
    if (offset > bytes_.size() || length > bytes_.size() - offset) {
      throw MalformedData("it is cut short, or points outside itself");
    }
    return bytes_.substr(offset, length);
  }

  template <typename Value>
  Value at(uint64_t offset) const {
    Value value;
    const std::string_view bytes = slice(offset, sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  // The NUL-terminated text that starts there, cut at 4096 bytes.
  std::string_view text(uint64_t offset) const {
    const std::string_view rest = slice(offset, std::min<uint64_t>(size() - offset, 4096));
    return rest.substr(0, rest.find('\0'));
  }

  uint64_t size() const { return bytes_.size(); }

 private:
  std::string_view bytes_;
};

// As haystack.find(needle), at memory speed. The needle has at least two bytes.
size_t find_bytes(std::string_view haystack, std::string_view needle);

}  // namespace envmatrix::scan
