#include "specs/version_range.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "util/error.hpp"
#include "util/text.hpp"

namespace envmatrix {

VersionRange::VersionRange(std::string_view text) {
  static const RE2 form(R"(\s*(==?|!=|<=?|>=?|~=)?\s*(\d+(?:\.\d+)*)(?:\.[*x])?\s*)");
  for (const std::string& part : split(trim(text), ',')) {
    std::string operation;
    std::string number;
    const std::optional<Version> version =
        RE2::FullMatch(part, form, &operation, &number) ? Version::parse(number) : std::nullopt;
    if (!version || (operation == "~=" && version->size() < 2)) {
      throw InputError(fmt::format(
          "\"{}\" is not a range of versions. Write it as 2.1, >=1.13 or \">=1.13,<2.2\"", text));
    }
    conditions_.push_back({operation, *version});
  }
}

bool VersionRange::Condition::holds(const Version& other) const {
  if (operation == "<") return other < version;
  if (operation == "<=") return other <= version;
  if (operation == ">") return other > version;
  if (operation == ">=") return other >= version;
  if (operation == "~=") {
    const Version series(version.text().substr(0, version.text().rfind('.')));
    return other >= version && other.starts_with(series);
  }
  return other.starts_with(version) != (operation == "!=");
}

bool VersionRange::holds(const Version& version) const {
  return std::ranges::all_of(conditions_, [&](const Condition& one) { return one.holds(version); });
}

}  // namespace envmatrix
