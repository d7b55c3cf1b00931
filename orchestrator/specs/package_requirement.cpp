#include "specs/package_requirement.hpp"

#include <re2/re2.h>

#include "specs/marker.hpp"

namespace envmatrix::specs {

std::string package_name(std::string_view name) {
  std::string normal;
  for (const char letter : lower(name)) {
    const bool separator = letter == '-' || letter == '_' || letter == '.';
    if (!separator || !normal.ends_with('-')) normal += separator ? '-' : letter;
  }
  return normal;
}

std::optional<PackageRequirement> PackageRequirement::parse(std::string_view text) {
  static const std::string word = R"([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)";
  static const RE2 start(R"(\s*()" + word + R"()\s*(?:\[\s*()" + word + R"((?:\s*,\s*)" + word +
                         R"()*)?\s*\])?\s*(.*))");
  static const RE2 by_url(R"(@\s*(\S+)(?:\s+(;.*)?)?)");
  static const RE2 by_version(R"((?:\(([^;()]*)\)\s*|([^;()]*))(;.*)?)");
  std::string name;
  std::string extras;
  std::string rest;
  if (!RE2::FullMatch(std::string(text), start, &name, &extras, &rest)) return std::nullopt;
  PackageRequirement requirement = {package_name(name)};
  for (const std::string& extra : split(extras, ','))
    requirement.extras.insert(package_name(trim(extra)));
  std::string marker;
  if (!RE2::FullMatch(rest, by_url, &requirement.url, &marker)) {
    std::string bracketed;
    std::string bare;
    if (!RE2::FullMatch(rest, by_version, &bracketed, &bare, &marker)) return std::nullopt;
    const std::optional<SpecifierSet> versions = SpecifierSet::parse(bracketed + bare);
    if (!versions) return std::nullopt;
    requirement.versions = *versions;
  }
  if (marker.empty()) return requirement;
  requirement.marker = trim(std::string_view(marker).substr(1));
  return is_marker(requirement.marker) ? std::optional(requirement) : std::nullopt;
}

WheelName::WheelName(std::string_view file_name) {
  Strings fields = split(file_name, '-');
  fields.resize(2);
  package = package_name(fields[0]);
  version = fields[1];
}

}  // namespace envmatrix::specs
