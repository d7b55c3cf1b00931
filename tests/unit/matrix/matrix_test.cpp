#include "matrix/matrix.hpp"

#include "expectations.hpp"

namespace envmatrix::matrix {
namespace {

const std::string any_environment = "environment: {image: base}\n";

Strings cells_of(const std::string& text, const Strings& only = {}) {
  Matrix matrix("m.yaml", text);
  matrix.keep_only(only);
  Strings cells;
  for (const Cell& cell : matrix.cells()) cells.push_back(cell.values.text());
  return cells;
}

Cell first_cell(const std::string& text) { return Matrix("/m/m.yaml", text).cells().at(0); }

std::string error_message(const std::string& text) {
  return refusal([&] { const Matrix matrix("m.yaml", text); });
}

TEST(Matrix, TheFirstAxisIsSlowestAndValuesStayAsTyped) {
  EXPECT_THAT(
      cells_of("matrix: {a: [1.10, 010], gpu: [v100, T4]}\n" + any_environment),
      ElementsAre("a=1.10, gpu=v100", "a=1.10, gpu=T4", "a=010, gpu=v100", "a=010, gpu=T4"));
}

TEST(Matrix, IncludeMergesOverwritesAndAddsAsInGitHubActions) {
  EXPECT_THAT(
      cells_of(R"(
matrix:
  lib: [x, y]
  os: [p, q]
  include:
    - {opt: 1}
    - {opt: 2, os: p}
    - {lib: x, extra: e}
    - {lib: z}
    - {lib: z, os: p}
)" + any_environment),
      ElementsAre("lib=x, os=p, opt=2, extra=e, gpu=local",
                  "lib=x, os=q, opt=1, extra=e, gpu=local", "lib=y, os=p, opt=2, gpu=local",
                  "lib=y, os=q, opt=1, gpu=local", "lib=z, gpu=local", "lib=z, os=p, gpu=local"));
}

TEST(Matrix, ExcludeMatchesInPartAndIncludeCanBringACellBack) {
  EXPECT_THAT(cells_of(R"(
matrix:
  a: [1, 2]
  gpu: [RTX 3060, T4]
  exclude: [{gpu: rtx3060}]
  include: [{a: 2, gpu: RTX 3060}]
)" + any_environment),
              ElementsAre("a=1, gpu=T4", "a=2, gpu=T4", "a=2, gpu=RTX 3060"));
}

TEST(Matrix, OnlyTakesAnyValueOfOneNameAndAllNames) {
  const std::string text = "matrix: {a: [1, 2, 3], gpu: [V100, T4]}\n" + any_environment;
  EXPECT_THAT(cells_of(text, {"a=1", "a=3", "gpu=t4"}), ElementsAre("a=1, gpu=T4", "a=3, gpu=T4"));
  EXPECT_THAT(refusal([&] { cells_of(text, {"a=4"}); }),
              HasSubstr("The values of a are 1, 2 and 3"));
}

TEST(Matrix, NamesAreFilledInWithinTheEnvironment) {
  const Cell cell = first_cell(R"(
matrix: {cuda: 11.7, gpu: RTX 3060, driver: 535}
environment:
  image: base:${cuda_tag}
  setup: echo ${arch} $${HOME}
  shm: 2g
)");
  EXPECT_EQ(cell.environment.image, "base:cu117");
  EXPECT_THAT(cell.environment.setup, ElementsAre("echo 8.6 ${HOME}"));
  EXPECT_EQ(cell.environment.shm_bytes, uint64_t{2} << 30U);
  EXPECT_EQ(cell.target.driver, Version("535"));
}

TEST(Matrix, TheFirstEnvironmentWhoseWhenMatchesIsUsed) {
  const Matrix matrix("m.yaml", R"(
matrix: {a: [1, 2]}
environments:
  - {when: {a: 2}, image: special}
  - {image: usual}
checks:
  - {run: "echo ${a}", when: {a: 1}, timeout: 1m30s}
)");
  EXPECT_EQ(matrix.cells().at(0).environment.image, "usual");
  EXPECT_EQ(matrix.cells().at(1).environment.image, "special");
  EXPECT_THAT(matrix.cells().at(0).checks.at(0).argv, ElementsAre("/bin/sh", "-c", "echo ${a}"));
  EXPECT_EQ(matrix.cells().at(0).checks.at(0).timeout, std::chrono::seconds(90));
  EXPECT_THAT(matrix.cells().at(1).checks, IsEmpty());
}

TEST(Matrix, IsReadAsEditorsSaveIt) {
  const std::string clean = "matrix:\n  a: [1, 2]\n" + any_environment;
  std::string wide = "\xFF\xFE";
  for (const char letter : clean) wide += {letter, '\0'};
  for (const std::string& text :
       {"\xEF\xBB\xBF" + clean, replace_all(clean, "\n", "\r\n"), "---\n" + clean, wide,
        "x-axes: &axes {a: [1, 2]}\nmatrix: {<<: *axes}\n" + any_environment})
    EXPECT_EQ(cells_of(text), cells_of(clean));
}

TEST(Matrix, AnUnknownKeyGetsItsPlaceACaretAndTheLikelyFix) {
  EXPECT_EQ(error_message("environment:\n  imgae: base\n"),
            "m.yaml:2:3: unknown key \"imgae\" in `environment`. Did you mean \"image\"?\n"
            "    imgae: base\n"
            "    ^");
}

TEST(Matrix, EachMistakeIsNamedAtItsPlace) {
  const std::string axes = "matrix: {torch: [1]}\n";
  const std::array<std::string, 3> mistakes[] = {
      {"matrix:\n  gpu: [V100, RTX 30600]\n" + any_environment, "2:15",
       "Did you mean \"RTX 3060\""},
      {axes + "environment:\n  image: a:${troch}\n", "3:12", "Did you mean \"torch\""},
      {"name: a\nname: b\n" + any_environment, "2:1", "duplicate key \"name\", first on line 1"},
      {"environment:\n\timage: base\n", "2:1", "tab"},
      {axes + "environment:\n  pip: [numpy, torch==${torch}]\n", "3:23",
       "Write \"torch==${torch}\""},
      {axes + "environment:\n  pip: [${torch}]\n", "3:9", "Write \"${torch}\""},
      {axes + any_environment + "expect: [{torch: 2, verdict: pass}]\n", "3:10",
       "no cell has torch=2"},
      {axes + any_environment + "expect: [{verdict: passes}]\n", "3:20", "unknown verdict"},
      {"environment: {pip: [--pre]}\n", "1:21", "not an option"},
      {"environment: {pip: [git+https://example.org/a]}\n", "1:21", "only wheels"},
      {"environment: {image: a, build: .}\n", "1:25", "cannot go with"},
      {"environment: {scan: absent-folder}\n", "1:21", "does not exist"},
      {any_environment + "timeout: soon\n", "2:10", "not a time limit"},
      {any_environment + "checks: [{name: a}]\n", "2:10", "no `run`"},
      {"matrix: {cuda: 118}\n" + any_environment, "1:16", "not a CUDA version"},
      {"matrix: {a: []}\n" + any_environment, "1:10", "has no values"},
      {"matrix:\n  a: [1]\n  inclde: [{b: 2}]\n" + any_environment, "3:3",
       "Did you mean \"include\""},
      {"", "1:1", "empty"}};
  for (const auto& [text, place, words] : mistakes)
    EXPECT_THAT(error_message(text),
                AllOf(StartsWith("m.yaml:" + place + ": "), HasSubstr(words), HasSubstr("^")));
}

TEST(Matrix, AnErrorMessageHidesCredentials) {
  EXPECT_THAT(error_message("environment: {indx: 'https://me:secret@example.org'}\n"),
              Not(HasSubstr("secret")));
}

TEST(Matrix, ABrokenExpectationSaysWhatWasFoundInstead) {
  const Matrix matrix(
      "m.yaml", "matrix: {gpu: T4}\n" + any_environment + "expect: [{gpu: t4, verdict: pass}]\n");
  CellResult result = {
      .values = matrix.cells().at(0).values, .target = {}, .verdict = Verdict::pass};
  EXPECT_THAT(matrix.broken_expectations({result}), IsEmpty());
  result.verdict = conclude(result.findings = {{Rule::gpu_code, Cause::gpu_too_new, Severity::fail,
                                                SubjectKind::file, "", ""}});
  EXPECT_THAT(matrix.broken_expectations({result}),
              ElementsAre("m.yaml:3: gpu=T4: expected pass, got fail (predicted, gpu-too-new)"));
}

TEST(Matrix, EveryShippedMatrixIsValid) {
  size_t count = 0;
  for (const auto& item : std::filesystem::directory_iterator(MATRICES)) {
    if (item.path().extension() != ".yaml") continue;
    EXPECT_THAT(Matrix(item.path()).cells(), Not(IsEmpty()));
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace envmatrix::matrix
