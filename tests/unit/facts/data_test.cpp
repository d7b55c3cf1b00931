#include <re2/re2.h>

#include "expectations.hpp"
#include "facts/extensions.hpp"
#include "facts/frameworks.hpp"
#include "facts/known_faults.hpp"
#include "facts/libraries.hpp"
#include "facts/symptoms.hpp"
#include "facts/table.hpp"
#include "facts/toolkits.hpp"
#include "util/resources.hpp"

namespace envmatrix::facts {
namespace {

const std::string smallest_framework = R"(
- name: paddle
  packages: [paddlepaddle-gpu]
  folders: [paddle]
  entry_files: [libpaddle.]
  kernel_files: [libphi_gpu.]
  gpu_install: Install paddlepaddle-gpu.
  source: its wheels
)";

TEST(Data, EveryRowNamesItsSource) {
  for (const char* table :
       {"advice.tsv", "drivers.tsv", "extensions.tsv", "generations.tsv", "gpu_models.tsv",
        "known_faults.tsv", "libraries.tsv", "signatures.tsv", "symptoms.tsv", "toolkits.tsv"}) {
    const std::vector<Row> rows = read_table(table);
    EXPECT_THAT(rows, Not(IsEmpty())) << table;
    for (const Row& row : rows) EXPECT_NE(row["source"], "") << table;
  }
}

TEST(Data, AFieldOfTheWrongKindIsRefused) {
  EXPECT_THROW(parse_table("a\tb\n1\n"), std::invalid_argument);
  const Row row = parse_table("# comment\ncuda\tcause\n12.x\tgpu-too-big\n").at(0);
  EXPECT_THROW(row.version("cuda"), std::invalid_argument);
  EXPECT_THROW(row.word<Cause>("cause"), std::invalid_argument);
  EXPECT_THROW(row["absent"], std::invalid_argument);
}

TEST(Data, TheNamesAreInTheOrderOfTheirEnums) {
  EXPECT_EQ(name_of(Symptom::no_code), "no-code");
  EXPECT_EQ(name_of(Symptom::gpu_memory_full), "gpu-memory-full");
  EXPECT_EQ(&name_of(Symptom::harmless), &names<Symptom>().back());
  EXPECT_EQ(&name_of(Rule::infrastructure), &names<Rule>().back());
  EXPECT_EQ(&name_of(SubjectKind::image), &names<SubjectKind>().back());
  EXPECT_EQ(meaning_of(Symptom::cpu_only).finding.cause, Cause::cpu_only_build);
}

TEST(Data, RowsNameOnlyWhatExists) {
  EXPECT_TRUE(std::ranges::is_sorted(generations(), {}, &Generation::capability));
  for (const Toolkit& toolkit : toolkits())
    EXPECT_TRUE(generation_of(toolkit.oldest) && generation_of(toolkit.newest))
        << toolkit.cuda.text();
  for (const KnownFault& fault : known_faults()) {
    EXPECT_EQ(fault.libraries.empty(), framework_of_package(fault.framework) != nullptr)
        << fault.detail;
    for (const std::string& family : fault.libraries)
      EXPECT_NE(library_family("lib" + family), nullptr) << family;
  }
  for (const LibraryFamily& family : library_families())
    EXPECT_EQ(family.drops_from.has_value(), !family.last_release.empty()) << family.name;
  for (const Framework& framework : frameworks()) {
    EXPECT_EQ(framework_of_package(framework.name), &framework);
    EXPECT_TRUE(framework.script.empty() ||
                resources().contains("probes/frameworks/" + framework.script))
        << framework.name;
    for (const std::string& family : framework.opens)
      EXPECT_NE(library_family("lib" + family), nullptr) << family;
  }
}

TEST(Data, PatternsHaveTheGroupsThatTheirReadersExpect) {
  const auto groups = [](const std::string& pattern) {
    return RE2(pattern, RE2::Latin1).NumberOfCapturingGroups();
  };
  EXPECT_EQ(groups(extensions_pattern()), 0);
  for (const Framework& framework : frameworks()) {
    const LogPatterns& log = framework.log;
    for (const std::string& pattern :
         {log.names, log.title, log.signs, log.own_report, log.own_sources, log.own_folders,
          log.cpu_build, log.gpu_build, log.perhaps_cpu_build, log.cpu_error})
      EXPECT_EQ(groups(pattern), 0) << pattern;
    for (const Strings& patterns : {log.cuda_tags, log.code_lists}) {
      for (const std::string& pattern : patterns) EXPECT_EQ(groups(pattern), 1) << pattern;
    }
    EXPECT_EQ(groups(log.code_range), log.code_range.empty() ? 0 : 3);
    EXPECT_EQ(groups(framework.image), framework.image.empty() ? 0 : 2);
  }
}

TEST(Data, AFrameworkNeedsSevenKeysAndTakesNoUnknownOne) {
  EXPECT_EQ(parse_frameworks(smallest_framework).at(0).log.names, "paddlepaddle-gpu");
  EXPECT_THAT(refusal([] { return parse_frameworks(smallest_framework + "  companion: x\n"); }),
              HasSubstr("Did you mean \"companions\"?"));
  EXPECT_THAT(refusal([] { return parse_frameworks("- name: x\n"); }),
              HasSubstr("has no `packages`"));
}

}  // namespace
}  // namespace envmatrix::facts
