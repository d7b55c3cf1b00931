// The page is report/html/, with the report as its data. It writes that only as text nodes.

#include "model/report_json.hpp"
#include "report/documents.hpp"
#include "report/grid.hpp"
#include "report/tally.hpp"
#include "util/display.hpp"
#include "util/resources.hpp"

namespace envmatrix::report {
namespace {

void make_printable(Json& json) {
  if (json.is_string()) json = printable(json.get<std::string>());
  if (!json.is_structured()) return;
  for (Json& inner : json) make_printable(inner);
}

std::string rerun_command(const Report& report, const CellResult& cell) {
  if (report.matrix.empty()) return "";
  std::string command = "envmatrix run " + shell_word(report.matrix) + " --fresh";
  for (const auto& [name, value] : cell.values)
    command += " --only " + shell_word(name + "=" + value);
  return command;
}

Json page_data(const Report& report) {
  Json data = report_json(report);
  const Grid grid(report.cells);
  // Cells share their environments, which are most of their size.
  std::map<std::string, size_t> known;
  Json environments = Json::array();
  for (size_t i = 0; i < report.cells.size(); ++i) {
    Json& cell = data["cells"][i];
    const auto [place, added] = known.try_emplace(dump_json(cell["environment"]), known.size());
    if (added) environments.push_back(cell["environment"]);
    cell["environment"] = place->second;
    cell["title"] = cell_title(report.cells[i]);
    cell["rerun"] = rerun_command(report, report.cells[i]);
  }
  data["environments"] = std::move(environments);
  data["tally"] = tally_lines(report.cells);
  data["axes"] = grid.axis_names();
  data["columns"] = array_of(grid.columns(), [](const Grid::Column& column) {
    return Json{{"name", column.name}, {"architecture", column.architecture}};
  });
  data["rows"] = array_of(grid.rows(), [&](const Grid::Row& row) {
    std::vector<ptrdiff_t> cells(grid.columns().size(), -1);
    for (const auto& [column, cell] : row.cells) cells[column] = cell - report.cells.data();
    return cells;
  });
  make_printable(data);
  return data;
}

}  // namespace

std::string html_report(const Report& report) {
  std::string page(resource("orchestrator/report/html/page.html"));
  page = replace_all(page, "/*STYLE*/", resource("orchestrator/report/html/page.css"));
  page = replace_all(page, "/*SCRIPT*/", resource("orchestrator/report/html/page.js"));
  // Last, so that nothing in it is taken for a place to fill. With no "<" it cannot end its
  // element.
  return replace_all(page, "/*DATA*/", replace_all(dump_json(page_data(report)), "<", "\\u003c"));
}

}  // namespace envmatrix::report
