#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/version.hpp"

namespace envmatrix {

// Conditions between commas, as pip writes them: ">=1.13,<2.2", "~=2.1", "2.1.*". A bare version
// stands for every release that starts with it. An empty range holds everything.
class VersionRange {
 public:
  VersionRange() = default;
  // Throws InputError.
  explicit VersionRange(std::string_view text);

  bool holds(const Version& version) const;
  bool empty() const { return conditions_.empty(); }

 private:
  struct Condition {
    std::string operation;
    Version version;

    bool holds(const Version& other) const;
  };
  std::vector<Condition> conditions_;
};

}  // namespace envmatrix
