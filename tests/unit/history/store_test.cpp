#include "history/store.hpp"

#include <gtest/gtest.h>

#include "expectations.hpp"
#include "history/schema.hpp"
#include "util/files.hpp"

namespace envmatrix::history {
namespace {

// Each file of data/ is a dump of a store as a release wrote it, and never changes.
TEST(Store, OpensWhatFormatOneStored) {
  const TemporaryFolder folder;
  Database(folder.path() / "db").script(read_file(UNIT_DATA "/store_format_1.sql"));
  Store store(folder.path() / "db");
  const Report report = store.report(1).value();
  EXPECT_EQ(report.name, "old");
  ASSERT_EQ(report.cells.size(), 1);
  const CellResult& cell = report.cells[0];
  EXPECT_EQ(cell.packages.at("torch"), "1.7.1");
  EXPECT_EQ(cell.findings.at(0).cause, Cause::gpu_too_new);
  EXPECT_THAT(cell.checks, Not(IsEmpty()));
  EXPECT_EQ(store.past_of(cell, "/m.yaml", 2, Store::Scope::whole).baseline.value().verdict,
            Verdict::fail);
}

TEST(Store, MigratesWhollyOrNotAtAll) {
  const TemporaryFolder folder;
  Database database(folder.path() / "db");
  database.script(read_file(UNIT_DATA "/store_format_1.sql"));
  Strings steps = migrations();
  steps.emplace_back("ALTER TABLE runs ADD COLUMN more INTEGER DEFAULT 7");
  steps.emplace_back("DELETE FROM cells; this is no SQL");
  EXPECT_THROW(migrate(database, steps), InfrastructureError);
  EXPECT_EQ(database.number("PRAGMA user_version"), 1);
  EXPECT_EQ(database.number("SELECT count(*) FROM cells"), 1);

  steps.pop_back();
  migrate(database, steps);
  EXPECT_EQ(database.number("SELECT more FROM runs"), 7);
  EXPECT_THROW(migrate(database, migrations()), NewerStore);
}

}  // namespace
}  // namespace envmatrix::history
