#include <fmt/core.h>

#include "report/documents.hpp"
#include "report/grid.hpp"
#include "report/tally.hpp"
#include "util/display.hpp"

namespace envmatrix::report {
namespace {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char character : one_line(text)) {
    if (contains("<>&", {&character, 1})) {
      safe += character == '<' ? "&lt;" : character == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (contains("\\`*_[]|#~$", {&character, 1})) safe += '\\';
    safe += character;
  }
  return safe;
}

std::string table_row(const Strings& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string grid_table(const Grid& grid) {
  Strings heading;
  for (const std::string& name : grid.axis_names()) heading.push_back(escaped(name));
  for (const Grid::Column& column : grid.columns()) heading.push_back(escaped(column.name));
  std::string text = table_row(heading) + table_row(Strings(heading.size(), "---"));
  for (const Grid::Row& row : grid.rows()) {
    Strings cells;
    for (const std::string& name : grid.axis_names())
      cells.push_back(row.values.find(name) != nullptr ? escaped(*row.values.find(name)) : "-");
    for (size_t i = 0; i < grid.columns().size(); ++i) {
      const CellResult* cell = row.cells.contains(i) ? row.cells.at(i) : nullptr;
      const std::string word = cell != nullptr ? escaped(short_verdict(*cell)) : "-";
      cells.push_back(cell != nullptr && cell->verdict == Verdict::fail ? "**" + word + "**"
                                                                        : word);
    }
    text += table_row(cells);
  }
  return text;
}

// A job summary takes a megabyte at most.
constexpr size_t most_rows = 200;

std::string rest_of(size_t count) {
  return count > most_rows
             ? fmt::format("\nAnd {} more: see the JSON or the HTML report.\n", count - most_rows)
             : "";
}

std::string findings_table(const std::vector<CellResult>& cells) {
  std::string text;
  size_t count = 0;
  for (const CellResult& cell : cells) {
    if (cell.verdict == Verdict::pass || cell.findings.empty() || ++count > most_rows) continue;
    const Finding& finding = cell.findings.front();
    text += table_row({escaped(cell_title(cell)), name_of(cell.verdict), name_of(finding.cause),
                       escaped(finding.detail), escaped(finding.fixes_text())});
  }
  return count == 0
             ? ""
             : "\n### Findings\n\n| Cell | Verdict | Cause | Why | Fix |\n|---|---|---|---|---|\n" +
                   text + rest_of(count);
}

}  // namespace

std::string markdown_changes(const Comparison& comparison) {
  if (comparison.changes.empty())
    return fmt::format("Nothing changed since {}.\n", escaped(comparison.baseline));
  std::string text =
      fmt::format("### Changes since {}\n\n| Change | Cell | Verdict | Why |\n|---|---|---|---|\n",
                  escaped(comparison.baseline));
  for (size_t i = 0; i < std::min(comparison.changes.size(), most_rows); ++i) {
    const Change& change = comparison.changes[i];
    Strings why = {change.underneath_in_words(), change.finding};
    std::erase(why, "");
    text += table_row({name_of(change.kind), escaped(change.values.text()), change.transition(),
                       escaped(join(why, "; "))});
  }
  return text + rest_of(comparison.changes.size());
}

std::string markdown_report(const Report& report) {
  std::string text =
      fmt::format("## {}{}\n\n", escaped(report.name),
                  report.description.empty() ? "" : ": " + escaped(report.description));
  if (report.comparison) text += markdown_changes(*report.comparison) + "\n";
  text += grid_table(Grid(report.cells));
  for (const std::string& line : tally_lines(report.cells)) text += "\n" + escaped(line) + "\n";
  text += findings_table(report.cells);
  if (!report.broken_expectations.empty()) text += "\n### Not as expected\n\n";
  for (const std::string& line : report.broken_expectations) text += "- " + escaped(line) + "\n";
  return text;
}

}  // namespace envmatrix::report
