#pragma once

#include <mutex>
#include <optional>

#include "history/database.hpp"
#include "model/report.hpp"

namespace envmatrix::history {

// Under ENVMATRIX_HOME, or else the XDG state folder.
std::filesystem::path default_store_file();

struct StoredCell {
  std::string definition;
  std::string fingerprint;
  CellResult result;
};

// Every run, each cell as it ends. Any thread, and several processes, may use it at once.
// Everything throws InfrastructureError.
class Store {
 public:
  explicit Store(const std::filesystem::path& file);

  enum class Scope : uint8_t { some_cells, whole };
  int64_t begin_run(const Report& head, const std::string& matrix, const std::string& owner,
                    Scope scope);
  void take_over(int64_t run, const std::string& owner);
  void keep(int64_t run, size_t position, const StoredCell& cell);
  void finish_run(int64_t run, const Report& report);

  struct Run {
    RunSummary summary;
    std::string owner;
    Scope scope;
  };
  // Newest first; of all matrices if `matrix` is empty, else by its path or its name.
  std::vector<Run> runs(const std::string& matrix, size_t limit);
  std::map<Verdict, size_t> tally(int64_t run);
  std::optional<Report> report(int64_t run);
  std::vector<StoredCell> cells(int64_t run);
  std::optional<CellResult> with_fingerprint(const std::string& fingerprint);

  struct Past {
    std::vector<PastVerdict> verdicts;  // oldest first
    // The last that was neither `error` nor `unknown`, or else the last: a night's outage must not
    // hide a regression.
    std::optional<CellResult> baseline;
  };
  // In the finished runs of this matrix before `run`. A whole run is held against whole ones, or
  // trying one cell by hand would silence the nightly gate.
  Past past_of(const CellResult& cell, const std::string& matrix, int64_t run, Scope scope);
  // The runs that hold the baselines of this run's cells.
  std::vector<int64_t> baseline_runs(int64_t run);

  void remove_runs(const std::vector<int64_t>& runs);

 private:
  std::mutex mutex_;
  Database database_;
};

}  // namespace envmatrix::history
