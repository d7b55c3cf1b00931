#include "history/stored_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "facts/gpu_names.hpp"
#include "history/comparison.hpp"
#include "model/report_json.hpp"
#include "util/error.hpp"
#include "util/stream_source.hpp"
#include "util/text_encoding.hpp"

namespace envmatrix::history {
namespace {

constexpr size_t all_runs = 1'000'000;

bool is_matrix_file(const std::string& path) {
  return path.ends_with(".yaml") || path.ends_with(".yml");
}

std::vector<Store::Run> runs_of(const std::string& matrix, size_t limit) {
  if (!is_there(default_store_file())) return {};
  return Store(default_store_file())
      .runs(is_matrix_file(matrix) ? matrix_key(matrix) : matrix, limit);
}

Report read_report(const std::string& path) {
  const std::string text = decode_text(StreamSource(path == "-" ? "" : path).read_all(), path);
  try {
    return report_from(parse_json(text));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} cannot be read: {}", path, error.what()));
  }
}

Store::Run find_run(const std::string& source) {
  const std::optional<int64_t> number = parse_integer(source);
  for (const Store::Run& run : runs_of(number ? "" : source, all_runs)) {
    if (number ? run.summary.id == *number : run.summary.finished) return run;
  }
  if (source.empty())
    throw InputError(
        "no finished run is stored yet. Name a JSON file, or use `envmatrix run` first");
  throw InputError(
      fmt::format("{} is neither a JSON file, the number of a run, nor a matrix with a finished "
                  "run. `envmatrix history` lists the runs",
                  source));
}

std::string title_of(const std::string& source, const Report& report) {
  return report.time.empty()
             ? source
             : fmt::format(
                   "{} of {}",
                   is_there(source) || !report.run ? source : fmt::format("run {}", *report.run),
                   report.time);
}

bool has_value(const CellResult& cell, const std::string& name, const std::string& wanted) {
  const std::string* value = cell.values.find(name);
  if (value != nullptr && *value == wanted) return true;
  return name == "gpu" && cell.target.gpu && !contains(wanted, "@") && wanted != "local" &&
         facts::parse_gpu(wanted).name == cell.target.gpu->name;
}

}  // namespace

std::string matrix_key(const std::string& path) { return fs::weakly_canonical(fs::absolute(path)); }

void add_past(Store& store, const std::string& matrix, Store::Scope scope, Report& report) {
  std::vector<Store::Run> earlier = store.runs(matrix, all_runs);
  std::erase_if(earlier, [&](const Store::Run& run) {
    return run.summary.id >= *report.run || !run.summary.finished;
  });
  if (earlier.empty()) return;
  std::vector<CellResult> before;
  std::set<std::string> present;
  for (CellResult& cell : report.cells) {
    Store::Past past = store.past_of(cell, matrix, *report.run, scope);
    cell.history = std::move(past.verdicts);
    if (past.baseline) before.push_back(std::move(*past.baseline));
    present.insert(identity_of(cell));
  }
  if (report.comparison) return;
  const auto whole = std::ranges::find(earlier, Store::Scope::whole, &Store::Run::scope);
  if (scope == Store::Scope::whole && whole != earlier.end()) {
    for (StoredCell& cell : store.cells(whole->summary.id)) {
      if (!present.contains(identity_of(cell.result))) before.push_back(std::move(cell.result));
    }
  }
  const RunSummary& last = earlier.front().summary;
  report.comparison = {fmt::format("run {} of {}", last.id, last.time),
                       changes_between(before, report.cells)};
}

Report load_report(const std::string& source) {
  if (source == "-" || (is_there(source) && !is_matrix_file(source) && !fs::is_directory(source)))
    return read_report(source);
  if (!source.empty() && is_there(source + "/report.json"))
    return read_report(source + "/report.json");
  const Store::Run run = find_run(source);
  Store store(default_store_file());
  Report report = store.report(run.summary.id).value();
  add_past(store, run.summary.matrix, run.summary.finished ? run.scope : Store::Scope::some_cells,
           report);
  return report;
}

Report diff_of(const Strings& sources) {
  Report after = load_report(sources.empty() ? "" : sources.back());
  if (sources.size() == 2) {
    const Report before = load_report(sources.front());
    after.comparison = {title_of(sources.front(), before),
                        changes_between(as_baseline(before), after.cells)};
  }
  if (!after.comparison)
    throw InputError(fmt::format(
        "there is no earlier run of {} to compare with. Name two runs or JSON files", after.name));
  return after;
}

std::vector<RunSummary> run_history(const std::string& matrix, size_t limit) {
  const std::vector<Store::Run> runs = runs_of(matrix, limit);
  std::vector<RunSummary> summaries;
  if (runs.empty()) return summaries;
  Store store(default_store_file());
  for (const Store::Run& run : runs)
    summaries.emplace_back(run.summary).verdicts = store.tally(run.summary.id);
  return summaries;
}

std::vector<Report> cell_history(const std::string& matrix, const Strings& filters, size_t limit) {
  Values wanted;
  for (const std::string& filter : filters) {
    const size_t equals = filter.find('=');
    if (equals == std::string::npos)
      throw InputError(fmt::format("--only {}: write it as NAME=VALUE", filter));
    wanted.set(std::string(trim(filter.substr(0, equals))),
               std::string(trim(filter.substr(equals + 1))));
  }
  std::vector<Report> reports;
  for (const Store::Run& run : runs_of(matrix, all_runs)) {
    if (reports.size() == limit) break;
    Store store(default_store_file());
    Report report = store.report(run.summary.id).value();
    std::erase_if(report.cells, [&](const CellResult& cell) {
      return !std::ranges::all_of(wanted, [&](const Values::Pair& pair) {
        return has_value(cell, pair.first, pair.second);
      });
    });
    if (report.cells.empty()) continue;
    report.comparison.reset();
    add_past(store, run.summary.matrix, Store::Scope::some_cells, report);
    reports.push_back(std::move(report));
  }
  if (reports.empty()) throw InputError(fmt::format("no stored cell has {}", wanted.text()));
  return reports;
}

}  // namespace envmatrix::history
