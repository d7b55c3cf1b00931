#include "history/store.hpp"

#include <algorithm>

#include "history/schema.hpp"
#include "model/report_json.hpp"
#include "util/encoding.hpp"
#include "util/files.hpp"

namespace envmatrix::history {
namespace {

using Row = Database::Row;

const std::string telling = "AND verdict NOT IN ('error', 'unknown') ";

fs::path with_folder(const fs::path& file) {
  std::error_code ignored;  // opening the file tells
  fs::create_directories(file.parent_path(), ignored);
  return file;
}

std::string head_json(Report report) {
  report.cells.clear();
  return dump_json(report_json(report));
}

CellResult cell_in(const std::string& json) {
  try {
    return cell_from(parse_json(json));
  } catch (const InputError& error) {
    throw InfrastructureError(std::string("a stored run cannot be read: ") + error.what());
  }
}

Verdict verdict_in(const Row& row, int column) {
  return parse_word<Verdict>(row.text(column)).value_or(Verdict::unknown);
}

}  // namespace

fs::path default_store_file() {
  constexpr const char* name = "history.db";
  if (const auto home = environment_variable("ENVMATRIX_HOME")) return fs::absolute(*home) / name;
  if (const auto state = environment_variable("XDG_STATE_HOME"))
    return fs::absolute(*state) / "envmatrix" / name;
  if (const auto home = environment_variable("HOME"))
    return fs::absolute(*home) / ".local/state/envmatrix" / name;
  throw InfrastructureError("there is no place for the store: set HOME or ENVMATRIX_HOME");
}

Store::Store(const fs::path& file) : database_(with_folder(file)) {
  // SQLite does not wait for another process while the journal's mode changes.
  const FileLock lock(file.string() + ".lock");
  migrate(database_, migrations());
  database_.script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
}

int64_t Store::begin_run(const Report& head, const std::string& matrix, const std::string& owner,
                         Scope scope) {
  const std::lock_guard lock(mutex_);
  database_.query(
      "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, 0, ?)",
      {matrix, head.name, head.time, owner, int64_t{scope == Scope::whole}, head_json(head)});
  return database_.number("SELECT last_insert_rowid()");
}

void Store::take_over(int64_t run, const std::string& owner) {
  const std::lock_guard lock(mutex_);
  database_.query("UPDATE runs SET owner = ?, finished = 0 WHERE id = ?", {owner, run});
}

void Store::keep(int64_t run, size_t position, const StoredCell& cell) {
  const std::vector<Database::Parameter> row = {run,
                                                static_cast<int64_t>(position),
                                                sha256_of(identity_of(cell.result)),
                                                cell.definition,
                                                cell.fingerprint,
                                                name_of(cell.result.verdict),
                                                dump_json(cell_json(cell.result))};
  const std::lock_guard lock(mutex_);
  database_.query("INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?)", row);
}

void Store::finish_run(int64_t run, const Report& report) {
  const std::lock_guard lock(mutex_);
  // The matrix may have shrunk before the run was resumed.
  database_.query("DELETE FROM cells WHERE run = ? AND position >= ?",
                  {run, std::ssize(report.cells)});
  database_.query("UPDATE runs SET finished = 1, report = ? WHERE id = ?",
                  {head_json(report), run});
}

std::vector<Store::Run> Store::runs(const std::string& matrix, size_t limit) {
  const std::lock_guard lock(mutex_);
  std::vector<Run> found;
  database_.query(
      "SELECT id, name, matrix, started, finished, owner, whole FROM runs WHERE ?1 IN ('', matrix, "
      "name) ORDER BY id DESC LIMIT ?2",
      {matrix, static_cast<int64_t>(limit)}, [&](const Row& row) {
        found.push_back({{row.number(0), row.text(1), row.text(2), row.text(3), row.number(4) != 0},
                         row.text(5),
                         row.number(6) != 0 ? Scope::whole : Scope::some_cells});
      });
  return found;
}

std::map<Verdict, size_t> Store::tally(int64_t run) {
  const std::lock_guard lock(mutex_);
  std::map<Verdict, size_t> verdicts;
  database_.query(
      "SELECT verdict, count(*) FROM cells WHERE run = ? GROUP BY verdict", {run},
      [&](const Row& row) { verdicts[verdict_in(row, 0)] = static_cast<size_t>(row.number(1)); });
  return verdicts;
}

std::optional<Report> Store::report(int64_t run) {
  std::optional<Report> report;
  {
    const std::lock_guard lock(mutex_);
    database_.query("SELECT report FROM runs WHERE id = ?", {run},
                    [&](const Row& row) { report = report_from(parse_json(row.text(0))); });
  }
  if (!report) return report;
  report->run = run;
  for (StoredCell& cell : cells(run)) report->cells.push_back(std::move(cell.result));
  return report;
}

std::vector<StoredCell> Store::cells(int64_t run) {
  const std::lock_guard lock(mutex_);
  std::vector<StoredCell> found;
  database_.query(
      "SELECT definition, fingerprint, cell FROM cells WHERE run = ? ORDER BY position", {run},
      [&](const Row& row) { found.push_back({row.text(0), row.text(1), cell_in(row.text(2))}); });
  return found;
}

std::optional<CellResult> Store::with_fingerprint(const std::string& fingerprint) {
  const std::lock_guard lock(mutex_);
  std::optional<CellResult> found;
  database_.query("SELECT cell FROM cells WHERE fingerprint = ? ORDER BY run DESC LIMIT 1",
                  {fingerprint}, [&](const Row& row) { found = cell_in(row.text(0)); });
  return found;
}

Store::Past Store::past_of(const CellResult& cell, const std::string& matrix, int64_t run,
                           Scope scope) {
  const std::string earlier =
      " FROM cells JOIN runs ON id = run WHERE identity = ? AND run < ? AND matrix = ? AND "
      "finished ";
  const std::vector<Database::Parameter> parameters = {sha256_of(identity_of(cell)), run, matrix};
  const std::lock_guard lock(mutex_);
  Past past;
  database_.query(
      "SELECT started, verdict" + earlier + "ORDER BY run DESC LIMIT 14", parameters,
      [&](const Row& row) { past.verdicts.push_back({row.text(0), verdict_in(row, 1)}); });
  std::ranges::reverse(past.verdicts);
  const std::string preferred = scope == Scope::whole ? "AND whole " : "";
  for (const std::string& condition : {preferred + telling, telling, std::string()}) {
    if (past.baseline || past.verdicts.empty()) break;
    database_.query("SELECT cell" + earlier + condition + "ORDER BY run DESC LIMIT 1", parameters,
                    [&](const Row& row) { past.baseline = cell_in(row.text(0)); });
  }
  return past;
}

std::vector<int64_t> Store::baseline_runs(int64_t run) {
  const std::lock_guard lock(mutex_);
  std::vector<int64_t> found;
  database_.query("SELECT max(run) FROM cells JOIN runs ON id = run WHERE finished AND whole " +
                      telling +
                      "AND matrix = (SELECT matrix FROM runs WHERE id = ?1) AND identity IN "
                      "(SELECT identity FROM cells WHERE run = ?1) GROUP BY identity",
                  {run}, [&](const Row& row) { add_once(found, row.number(0)); });
  return found;
}

void Store::remove_runs(const std::vector<int64_t>& runs) {
  const std::lock_guard lock(mutex_);
  for (const int64_t run : runs) database_.query("DELETE FROM runs WHERE id = ?", {run});
  if (!runs.empty()) database_.script("VACUUM");
}

}  // namespace envmatrix::history
