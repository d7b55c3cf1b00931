#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "specs/package_version.hpp"

namespace envmatrix::specs {

// PEP 440's conditions between commas: ">=1.13,<2.2", "~=2.1", "==2.1.*". An empty set holds all.
class SpecifierSet {
 public:
  static std::optional<SpecifierSet> parse(std::string_view text);
  // Also takes what people type for a series: "2.1", "2.1.x" and conda's "=2.1". Throws InputError.
  static SpecifierSet from_typed(std::string_view text);

  // A pre-release counts like any other version.
  bool holds(const PackageVersion& version) const;
  bool empty() const { return specifiers_.empty(); }
  // The one version that "==" or "===" allows.
  std::optional<PackageVersion> pinned() const;

 private:
  struct Specifier {
    std::string operation;
    std::string text;
    PackageVersion version;
    bool wildcard;

    bool holds(const PackageVersion& other) const;
  };

  std::vector<Specifier> specifiers_;
};

}  // namespace envmatrix::specs
