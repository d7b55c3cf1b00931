#include "history/schema.hpp"

#include <fmt/core.h>

namespace envmatrix::history {

const Strings& migrations() {
  static const Strings steps = {R"(
    CREATE TABLE runs (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      matrix TEXT NOT NULL,       -- the absolute path of its file
      name TEXT NOT NULL,
      started TEXT NOT NULL,
      owner TEXT NOT NULL,        -- the process, as its containers are labelled
      whole INTEGER NOT NULL,     -- no --only
      finished INTEGER NOT NULL,
      report TEXT NOT NULL        -- its JSON, without the cells
    );
    CREATE TABLE cells (
      run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
      position INTEGER NOT NULL,
      identity TEXT NOT NULL,     -- the same cell in other runs
      definition TEXT NOT NULL,   -- a digest of what the matrix says of it
      fingerprint TEXT NOT NULL,  -- of all that its result rests on; empty if it is not to be reused
      verdict TEXT NOT NULL,
      cell TEXT NOT NULL,         -- its JSON
      PRIMARY KEY (run, position)
    );
    CREATE INDEX cells_by_identity ON cells (identity, run);
    CREATE INDEX cells_by_fingerprint ON cells (fingerprint, run);
  )"};
  return steps;
}

void migrate(Database& database, const Strings& steps) {
  const auto format = static_cast<size_t>(database.number("PRAGMA user_version"));
  if (format > steps.size()) {
    throw NewerStore(
        fmt::format("the store is of format {}, from a newer envmatrix; this one knows {}. Update "
                    "it, or run with --no-store or another ENVMATRIX_HOME",
                    format, steps.size()));
  }
  if (format == steps.size()) return;
  database.script("BEGIN IMMEDIATE");
  try {
    for (size_t i = format; i < steps.size(); ++i) database.script(steps[i]);
    database.script(fmt::format("PRAGMA user_version = {}; COMMIT", steps.size()));
  } catch (const InfrastructureError&) {
    database.script("ROLLBACK");
    throw;
  }
}

}  // namespace envmatrix::history
