#include <algorithm>

#include "report/documents.hpp"
#include "util/display.hpp"

namespace envmatrix::report {
namespace {

std::string csv_row(const Strings& fields) {
  Strings quoted;
  for (const std::string& field : fields) {
    std::string text = one_line(field);
    // A spreadsheet would take it for a formula.
    if (starts_with_any(trim(text), {"=", "+", "-", "@"})) text.insert(0, "'");
    quoted.push_back(contains_any(text, {",", "\"", ";"})
                         ? "\"" + replace_all(text, "\"", "\"\"") + "\""
                         : text);
  }
  return join(quoted, ",") + "\r\n";
}

}  // namespace

std::string csv_report(const Report& report) {
  const Strings fixed = {"compute_capability",
                         "verdict",
                         "evidence",
                         "cause",
                         "detail",
                         "fix",
                         "checks_skipped",
                         "device",
                         "device_driver",
                         "digest",
                         "time",
                         "reused",
                         "flaky"};
  Strings axes;
  for (const CellResult& cell : report.cells) {
    for (const auto& [name, value] : cell.values) add_once(axes, name);
  }
  Strings heading;
  for (const std::string& name : axes) heading.push_back(has(fixed, name) ? "axis:" + name : name);
  append(heading, fixed);
  std::string text = csv_row(heading);
  for (const CellResult& cell : report.cells) {
    Strings row;
    const Values values = shown_values(cell);
    for (const std::string& name : axes)
      row.push_back(values.find(name) != nullptr ? *values.find(name) : "");
    append(row, {cell.target.gpu ? cell.target.gpu->capability.text() : "", name_of(cell.verdict),
                 name_of(cell.evidence)});
    if (cell.verdict != Verdict::pass && !cell.findings.empty()) {
      append(row, {name_of(cell.findings[0].cause), cell.findings[0].detail,
                   cell.findings[0].fixes_text()});
    } else {
      row.resize(row.size() + 3);
    }
    append(
        row,
        {std::to_string(std::ranges::count(cell.checks, CheckStatus::skip, &CheckResult::status)),
         cell.device ? cell.device->name : "",
         cell.device ? cell.device->driver.value_or(Version()).text() : "", cell.digest, cell.time,
         cell.reused ? "true" : "false", cell.flaky ? "true" : "false"});
    text += csv_row(row);
  }
  return text;
}

}  // namespace envmatrix::report
