#include "facts/known_faults.hpp"

#include "facts/table.hpp"

namespace envmatrix::facts {
namespace {

// "1.8..1.13", or "8.0.." with no end.
VersionSpan span_from(std::string_view text) {
  const size_t dots = text.find("..");
  if (text.empty()) return {};
  if (text.ends_with("..")) return {Version(text.substr(0, dots))};
  return {Version(text.substr(0, dots)), Version(text.substr(dots + 2))};
}

}  // namespace

const std::vector<KnownFault>& known_faults() {
  static const std::vector<KnownFault> all = read_table("known_faults.tsv", [](const Row& row) {
    return KnownFault{
        span_from(row["cuda"]), span_from(row["gpus"]),     row.list("libraries"),
        row.text("framework"),  span_from(row["releases"]), row.flag("only_by_ptx"),
        row.text("check"),      row.word<Cause>("cause"),   row.word<Severity>("severity"),
        row.text("detail"),     row.text("source")};
  });
  return all;
}

}  // namespace envmatrix::facts
