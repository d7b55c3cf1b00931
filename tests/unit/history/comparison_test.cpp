#include "history/comparison.hpp"
#include "expectations.hpp"
#include "facts/gpu_names.hpp"

namespace envmatrix::history {
namespace {

CellResult cell_with(Verdict verdict, const std::string& build = "a", bool measured = false) {
  CellResult cell = {.values = {{"build", build}, {"gpu", "T4"}},
                     .target = facts::parse_target("T4"),
                     .digest = "one",
                     .verdict = verdict};
  if (measured) {
    cell.evidence = Evidence::measured;
    cell.device = Device{"Tesla T4", "", 0, {75}, Version("535"), {}};
  }
  return cell;
}

std::string kinds_of_change(const std::vector<CellResult>& before,
                            const std::vector<CellResult>& after) {
  Strings kinds;
  for (const Change& change : changes_between(before, after)) kinds.push_back(name_of(change.kind));
  return join(kinds, " ");
}

TEST(Comparison, OnlyAWorseVerdictOnTheEnvironmentIsARegression) {
  using enum Verdict;
  const std::vector<std::tuple<Verdict, Verdict, std::string>> cases = {
      {pass, pass, ""},           {pass, warn, "regression"},
      {warn, fail, "regression"}, {pass, no_build, "regression"},
      {fail, pass, "mend"},       {pass, error, "changed"},
      {unknown, fail, "changed"}, {fail, no_build, "changed"}};
  for (const auto& [before, after, kind] : cases)
    EXPECT_EQ(kinds_of_change({cell_with(before)}, {cell_with(after)}), kind)
        << name_of(before) << " to " << name_of(after);
}

TEST(Comparison, APredictionDoesNotFixWhatWasMeasured) {
  EXPECT_EQ(kinds_of_change({cell_with(Verdict::fail, "a", true)}, {cell_with(Verdict::pass)}),
            "unmeasured");
}

TEST(Comparison, RegressionsComeBeforeNewAndGoneCells) {
  EXPECT_EQ(kinds_of_change({cell_with(Verdict::pass, "old"), cell_with(Verdict::pass)},
                            {cell_with(Verdict::pass, "young"), cell_with(Verdict::fail)}),
            "regression new gone");
}

TEST(Comparison, SaysWhatChangedUnderneathForThisGpu) {
  CellResult before = cell_with(Verdict::pass);
  before.packages = {{"torch", "2.7.1"}};
  before.code = {{"torch/lib/libtorch_cuda.so", {"sm_60", "sm_75", "sm_80"}}};
  CellResult after = cell_with(Verdict::fail);
  after.digest = "two";
  after.packages = {{"torch", "2.8.0"}};
  after.code = {{"torch/lib/libtorch_cuda.so", {"sm_80"}}};
  EXPECT_THAT(changes_between({before}, {after}).at(0).underneath,
              ElementsAre("torch 2.7.1 to 2.8.0", "sm_75 dropped from torch/lib/libtorch_cuda.so"));
}

TEST(Comparison, MergingKeepsAMeasurementOverAPrediction) {
  const Report whole = merged(
      {{"m", "", {cell_with(Verdict::fail, "a", true)}}, {"m", "", {cell_with(Verdict::pass)}}});
  ASSERT_EQ(whole.cells.size(), 1);
  EXPECT_EQ(whole.cells[0].verdict, Verdict::fail);
}

}  // namespace
}  // namespace envmatrix::history
