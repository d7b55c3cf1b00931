#include "verdict/check_findings.hpp"
#include "expectations.hpp"
#include "facts/gpu_names.hpp"
#include "facts/signatures.hpp"
#include "facts/table.hpp"
#include "inventories.hpp"
#include "scan/packages.hpp"
#include "verdict/predict.hpp"

namespace envmatrix::verdict {
namespace {

Finding finding_for_output(const std::string& output, const std::string& gpu = "A100") {
  Inventory inventory = torch_environment("2.1.2", "12.1", "sm_80");
  scan::describe(inventory);
  const stack::Stack stack = stack::analyse(inventory, {});
  const Target target = facts::parse_target(gpu);
  const CheckReport report = {
      .name = "mine", .from_matrix = true, .exit_code = 1, .matches = output, .output = output};
  return judge_check({stack, target, predict(stack, target), true}, report).findings.at(0);
}

TEST(CheckFindings, EverySignaturesAdviceReachesACheck) {
  size_t with_advice = 0;
  for (const facts::Row& row : facts::read_table("signatures.tsv")) {
    const std::vector<facts::SignatureMatch> found = facts::find_signatures(row["example"]);
    if (found.empty() || found.front().signature->advice.empty()) continue;
    EXPECT_EQ(finding_for_output(row.text("example")).fix.text(),
              found.front().signature->advice.text())
        << row["example"];
    ++with_advice;
  }
  EXPECT_GT(with_advice, 100);
}

TEST(CheckFindings, ThePredictionNamesTheFileThatAnErrorIsAbout) {
  const Finding finding = finding_for_output("CUDA error: no kernel image is available", "H100");
  EXPECT_EQ(std::tie(finding.cause, finding.subject),
            std::tuple(Cause::gpu_too_new, "torch/lib/libtorch_cuda.so"));
  EXPECT_NE(finding.fix.find<ChangeBuild>(), nullptr);
  EXPECT_NE(finding_for_output("CUDA error: no kernel image is available").fix.find<Rebuild>(),
            nullptr);
}

TEST(CheckFindings, ABrokenHostSaysNothingOfTheEnvironment) {
  EXPECT_EQ(finding_for_output("all CUDA-capable devices are busy or unavailable").cause,
            Cause::not_tested);
  EXPECT_EQ(finding_for_output("CUDA out of memory").cause, Cause::not_compatibility);
  EXPECT_THAT(finding_for_output("OSError: [Errno 12] Cannot allocate memory").fix.text(),
              Not(HasSubstr("GPU")));
}

}  // namespace
}  // namespace envmatrix::verdict
