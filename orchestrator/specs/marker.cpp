#include "specs/marker.hpp"

#include <re2/re2.h>

#include "specs/specifier_set.hpp"
#include "util/text.hpp"

namespace envmatrix::specs {
namespace {

std::optional<bool> compare_marker(const std::string& left, const std::string& operation,
                                   const std::string& right, bool of_versions) {
  if (operation.ends_with("in")) return contains(right, left) == (operation == "in");
  const std::optional<SpecifierSet> specifier = SpecifierSet::parse(operation + right);
  const std::optional<PackageVersion> version = PackageVersion::parse(left);
  if (of_versions && specifier && version) return specifier->holds(*version);
  if (operation == "==" || operation == "!=") return (left == right) == (operation == "==");
  return std::nullopt;
}

// Evaluates as it reads.
class MarkerReader {
 public:
  MarkerReader(std::string_view text, const MarkerValues& values)
      : rest_(text.data(), text.size()), values_(values) {
    holds = any_of(0);
    valid = valid && trim({rest_.data(), rest_.size()}).empty();
  }

  bool valid = true;
  bool known = true;
  bool holds = false;

 private:
  bool any_of(int depth) {
    static const RE2 word(R"(\s*or\b)");
    bool result = all_of(depth);
    while (valid && RE2::Consume(&rest_, word)) result = all_of(depth) || result;
    return result;
  }

  bool all_of(int depth) {
    static const RE2 word(R"(\s*and\b)");
    bool result = term(depth);
    while (valid && RE2::Consume(&rest_, word)) result = term(depth) && result;
    return result;
  }

  bool term(int depth) {
    constexpr int deepest = 50;
    static const RE2 open(R"(\s*\()");
    static const RE2 close(R"(\s*\))");
    static const RE2 operation_form(R"(\s*(===|==|!=|~=|<=|>=|<|>|in\b|not\s+in\b))");
    if (depth < deepest && RE2::Consume(&rest_, open)) {
      const bool result = any_of(depth + 1);
      valid = valid && RE2::Consume(&rest_, close);
      return result;
    }
    bool of_versions = false;
    std::string operation;
    const std::string left = operand(of_versions);
    valid = valid && RE2::Consume(&rest_, operation_form, &operation);
    const std::string right = operand(of_versions);
    const std::optional<bool> result = compare_marker(left, operation, right, of_versions);
    known = known && result.has_value();
    return result.value_or(false);
  }

  std::string operand(bool& of_versions) {
    static const RE2 quoted(R"(\s*("[^"]*"|'[^']*'))");
    static const RE2 variable(
        R"(\s*(python_(?:full_)?version|os_name|sys_platform|implementation_(?:name|version)|extra|)"
        R"(platform_(?:release|system|version|machine|python_implementation))\b)");
    std::string word;
    if (RE2::Consume(&rest_, quoted, &word)) return word.substr(1, word.size() - 2);
    valid = valid && RE2::Consume(&rest_, variable, &word);
    of_versions = of_versions || word.ends_with("_version") || word == "platform_release";
    known = known && values_.contains(word);
    return values_.contains(word) ? values_.at(word) : "";
  }

  re2::StringPiece rest_;
  const MarkerValues& values_;
};

}  // namespace

MarkerValues linux_markers(const std::string& python, const std::string& machine) {
  // A version with no patch number stands for its newest release.
  const Strings fields = split(python + ".99", '.');
  const std::string minor = fields.at(0) + "." + fields.at(1);
  const std::string full = minor + "." + fields.at(2);
  return {{"python_version", minor},
          {"python_full_version", full},
          {"implementation_version", full},
          {"implementation_name", "cpython"},
          {"platform_python_implementation", "CPython"},
          {"os_name", "posix"},
          {"sys_platform", "linux"},
          {"platform_system", "Linux"},
          {"platform_machine", machine},
          {"extra", ""}};
}

bool is_marker(std::string_view text) { return MarkerReader(text, {}).valid; }

std::optional<bool> marker_holds(std::string_view text, const MarkerValues& values) {
  const MarkerReader marker(text, values);
  return marker.valid && marker.known ? std::optional(marker.holds) : std::nullopt;
}

}  // namespace envmatrix::specs
