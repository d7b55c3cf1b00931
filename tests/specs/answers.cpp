// Answers questions about versions and requirements, one a line, for the test that holds the
// answers against Python's `packaging`. Fields are between tabs.
#include <iostream>

#include "specs/marker.hpp"
#include "specs/package_requirement.hpp"

namespace envmatrix {
namespace {

std::string answer(const Strings& fields) {
  const std::string& kind = fields.at(0);
  if (kind == "version") {
    const auto version = specs::PackageVersion::parse(fields.at(1));
    return version ? version->text() : "invalid";
  }
  if (kind == "order") {
    const auto order = specs::PackageVersion::parse(fields.at(1)).value() <=>
                       specs::PackageVersion::parse(fields.at(2)).value();
    return order < 0 ? "<" : order > 0 ? ">" : "=";
  }
  if (kind == "holds") {
    const auto specifiers = specs::SpecifierSet::parse(fields.at(1));
    return !specifiers                                                             ? "invalid"
           : specifiers->holds(specs::PackageVersion::parse(fields.at(2)).value()) ? "True"
                                                                                   : "False";
  }
  const auto requirement = specs::PackageRequirement::parse(fields.at(1));
  if (!requirement) return "invalid";
  const std::optional<bool> applies =
      requirement->marker.empty()
          ? true
          : specs::marker_holds(requirement->marker, specs::linux_markers("3.10.4", "x86_64"));
  return join(
      {requirement->name, join({requirement->extras.begin(), requirement->extras.end()}, ","),
       requirement->url,
       !applies   ? "undefined"
       : *applies ? "True"
                  : "False"},
      " ");
}

}  // namespace
}  // namespace envmatrix

int main() {  // NOLINT(bugprone-exception-escape): a crash is the test's failure
  for (std::string line; std::getline(std::cin, line);)
    std::cout << envmatrix::answer(envmatrix::split(line, '\t')) << "\n";
}
