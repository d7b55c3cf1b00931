#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/text.hpp"

namespace envmatrix::specs {

// The version of a Python package, as PEP 440 defines it.
struct PackageVersion {
  struct PreRelease {
    std::string phase;  // "a", "b" or "rc"
    int64_t number;

    auto operator<=>(const PreRelease&) const = default;
  };

  int64_t epoch = 0;
  std::vector<int64_t> release = {};
  std::optional<PreRelease> pre = {};
  std::optional<int64_t> post = {};
  std::optional<int64_t> dev = {};
  Strings local = {};  // the parts after "+"

  static std::optional<PackageVersion> parse(std::string_view text);

  // In the normal form: "2.1.0rc1" for "v2.1.0-RC.1".
  std::string text() const;
  bool is_prerelease() const { return pre || dev; }
  PackageVersion without_local() const { return {epoch, release, pre, post, dev}; }

  std::weak_ordering operator<=>(const PackageVersion& other) const;
  bool operator==(const PackageVersion& other) const { return (*this <=> other) == 0; }
};

}  // namespace envmatrix::specs
