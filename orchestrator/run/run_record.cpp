#include "run/run_record.hpp"

#include <fmt/core.h>

#include "history/schema.hpp"
#include "history/stored_runs.hpp"
#include "util/liveness.hpp"

namespace envmatrix::run {

using Start = Recording::Start;

void RunRecord::open(const Report& head, const Recording& recording, runners::Fleet& fleet) {
  recording_ = recording;
  try {
    store_ = std::make_unique<history::Store>(history::default_store_file());
    const std::vector<history::Store::Run> last = store_->runs(recording.matrix, 1);
    if (recording.start != Start::anew && last.empty())
      progress_.say("this matrix has no stored run, so every cell is run");
    if (recording.start != Start::anew && !last.empty()) take_up(last.front());
    if (recording.start == Start::resume || (!last.empty() && !last.front().summary.finished))
      fleet.remove_leftovers();
    if (run_ == 0) run_ = store_->begin_run(head, recording.matrix, own_mark(), recording.scope);
  } catch (const history::NewerStore&) {
    throw;
  } catch (const InfrastructureError& problem) {
    if (recording.start != Start::anew) throw;
    store_.reset();
    progress_.warn(fmt::format("this run is not stored: {}", problem.what()));
  }
}

void RunRecord::take_up(const history::Store::Run& last) {
  const int64_t id = last.summary.id;
  if (!last.summary.finished && life_of(last.owner) == Life::alive)
    throw InputError(
        fmt::format("run {} of this matrix is still going. Wait for it, or stop it first", id));
  // After a run that ended, what is unchanged is reused and the rest is run, as always.
  if (recording_.start == Start::resume && last.summary.finished) return;
  for (history::StoredCell& cell : store_->cells(id)) earlier_[cell.definition] = std::move(cell);
  // With --only, the cells would not be at their places.
  const bool same_cells = last.scope == history::Store::Scope::whole &&
                          recording_.scope == history::Store::Scope::whole;
  taken_over_ = recording_.start == Start::resume && same_cells;
  if (taken_over_) store_->take_over(run_ = id, own_mark());
  progress_.say(
      fmt::format("going on from run {}, which has {}", id, counted(earlier_.size(), "cell")));
}

std::optional<history::StoredCell> RunRecord::carried(const std::string& definition) const {
  const auto found = earlier_.find(definition);
  if (found == earlier_.end()) return std::nullopt;
  history::StoredCell cell = found->second;
  const Verdict verdict = cell.result.verdict;
  if (verdict == Verdict::error ||
      (verdict == Verdict::fail && recording_.start == Start::rerun_failed))
    return std::nullopt;
  if (!taken_over_) cell.result.reused = true;
  return cell;
}

std::optional<CellResult> RunRecord::unchanged(const history::StoredCell& cell) {
  std::optional<CellResult> found;
  if (recording_.reuse == Recording::Reuse::nothing || cell.fingerprint.empty() ||
      earlier_.contains(cell.definition))
    return found;
  guarded([&] { found = store_->with_fingerprint(cell.fingerprint); });
  if (found) found->reused = true;
  return found;
}

void RunRecord::keep(size_t position, const history::StoredCell& cell) {
  guarded([&] { store_->keep(run_, position, cell); });
}

void RunRecord::close(Report& report) {
  guarded([&] {
    report.run = run_;
    history::add_past(*store_, recording_.matrix, recording_.scope, report);
    // One that lacks cells stays unfinished, for --resume.
    if (!broke_) store_->finish_run(run_, report);
  });
}

void RunRecord::guarded(const std::function<void()>& work) {
  try {
    if (store_) work();
  } catch (const InfrastructureError& problem) {
    if (!broke_.exchange(true))
      progress_.warn(
          fmt::format("{}. The cells so far are kept; --resume does the rest", problem.what()));
  }
}

}  // namespace envmatrix::run
