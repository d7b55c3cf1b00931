#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "specs/specifier_set.hpp"

namespace envmatrix::specs {

// In lower case and with hyphens, as package indexes compare names.
std::string package_name(std::string_view name);

// A line such as `name[extra]>=1.2; python_version < "3.12"`, as PEP 508 defines it.
struct PackageRequirement {
  std::string name;
  std::set<std::string> extras = {};
  SpecifierSet versions = {};
  std::string url = {};
  std::string marker = {};

  static std::optional<PackageRequirement> parse(std::string_view text);
};

// The start of a wheel's file name.
struct WheelName {
  std::string package;
  std::string version;

  explicit WheelName(std::string_view file_name);
};

}  // namespace envmatrix::specs
