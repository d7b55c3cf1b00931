#include "expectations.hpp"
#include "inventories.hpp"

namespace envmatrix::verdict {
namespace {

std::string alone(const std::string& codes, const std::string& target) {
  return summary(predicted(lone_file("ops.so", extension_with(codes)), target));
}

Inventory current_torch() {
  return torch_environment("2.1.2", "12.1", "sm_50 sm_60 sm_70 sm_80 sm_86 sm_90");
}

TEST(GpuCode, MachineCodeRunsOnLaterGpusOfItsMajorOnly) {
  EXPECT_EQ(alone("sm_80", "sm_89"), "pass");
  EXPECT_EQ(alone("sm_70", "sm_75"), "pass");
  for (const char* gpu : {"sm_80", "sm_90", "sm_75"})
    EXPECT_EQ(alone("sm_86", gpu), "fail extension-arch");
  EXPECT_EQ(alone("sm_100", "sm_120"), "fail extension-arch");
}

TEST(GpuCode, SuffixesNarrowBothMachineCodeAndPtx) {
  EXPECT_EQ(alone("sm_90a", "sm_90"), "pass");
  EXPECT_EQ(alone("compute_90a@80", "sm_100"), "fail extension-arch");
  EXPECT_EQ(alone("sm_100a", "sm_103"), "fail extension-arch");
  EXPECT_EQ(alone("sm_100f", "sm_103"), "pass");
  EXPECT_EQ(alone("compute_100f@88", "sm_120"), "fail extension-arch");
}

TEST(GpuCode, PtxRunsOnNewerGpusIfTheDriverKnowsItsVersion) {
  EXPECT_EQ(alone("sm_75 compute_75@84", "H100@550.54.14"), "pass");
  EXPECT_EQ(alone("sm_75 compute_75@84", "H100@535.104.05"), "fail ptx-too-new");
  EXPECT_EQ(alone("sm_75 compute_75@84", "T4@535.104.05"), "pass");
  EXPECT_EQ(alone("compute_75@84", "V100"), "fail extension-arch");
}

TEST(GpuCode, NothingIsPromisedOnTegraButItsOwnCode) {
  EXPECT_EQ(alone("sm_80", "sm_87"), "unknown no-evidence");
  EXPECT_EQ(alone("sm_87", "sm_87"), "pass");
}

TEST(GpuCode, AFrameworkFailsOnEitherSideOfItsRangeWithAFix) {
  EXPECT_EQ(summary(predicted(current_torch(), "K80")), "fail gpu-too-old");
  const CellResult cell = predicted(current_torch(), "RTX 5090");
  EXPECT_EQ(summary(cell), "fail gpu-too-new");
  EXPECT_EQ(cell.findings[0].subject, "torch/lib/libtorch_cuda.so");
  EXPECT_EQ(cell.findings[0].rule, Rule::gpu_code);
  EXPECT_THAT(cell.findings[0].evidence.code, testing::Contains("sm_90"));
  ASSERT_NE(cell.findings[0].fix.find<ChangeBuild>(), nullptr);
  EXPECT_EQ(cell.findings[0].fix.find<ChangeBuild>()->oldest_cuda, Version(12, 8));
}

TEST(GpuCode, AFrameworkThatRunsOnlyByPtxIsSlow) {
  EXPECT_EQ(
      summary(predicted(torch_environment("0.3.1", "8.0", "sm_35 sm_52 compute_52@50"), "V100")),
      "warn jit-slow");
}

TEST(GpuCode, OldCublasAndCudnnFailOnAmpereDespiteTheirPtx) {
  const Inventory old = torch_environment("1.0.0", "9.0", "sm_35 sm_50 sm_60 sm_70 compute_50@60");
  EXPECT_EQ(summary(predicted(old, "V100")), "pass");
  EXPECT_EQ(summary(predicted(old, "T4")), "fail gpu-too-new");
  EXPECT_EQ(summary(predicted(old, "RTX 3060")), "fail gpu-too-new");
}

TEST(GpuCode, AnExtensionIsJudgedBesideItsFramework) {
  Inventory inventory = current_torch();
  install(inventory, "ops", "1.0", {{"ops/_C.so", extension_with("sm_70")}});
  const CellResult cell = predicted(inventory, "RTX 3060");
  EXPECT_EQ(summary(cell), "fail extension-arch");
  EXPECT_EQ(cell.findings[0].subject, "ops/_C.so");
  EXPECT_THAT(cell.findings[0].fix.text(),
              AllOf(HasSubstr("TORCH_CUDA_ARCH_LIST=\"8.6\""), HasSubstr("CUDA 12.1")));
  EXPECT_EQ(summary(predicted(inventory, "V100")), "pass");
  EXPECT_EQ(summary(predicted(inventory, "RTX 3060", {.ignore = {"ops"}})), "pass");
}

TEST(GpuCode, AFixNamesAnArchitectureThatTheFrameworksToolkitKnows) {
  Inventory inventory = torch_environment("1.13.1", "11.7", "sm_70 sm_80 sm_86");
  install(inventory, "ops", "1.0", {{"ops/_C.so", extension_with("sm_70")}});
  EXPECT_THAT(predicted(inventory, "RTX 4090").findings.at(0).fix.text(),
              HasSubstr("TORCH_CUDA_ARCH_LIST=\"8.6\""));
}

TEST(GpuCode, AGapInAnExtensionsOwnKernelsIsPartialCoverage) {
  Binary extension = extension_with("sm_70 sm_80");
  extension.fatbins.push_back(fatbins("sm_80"));
  EXPECT_EQ(summary(predicted(lone_file("ops.so", extension), "V100")), "warn partial-coverage");
}

TEST(GpuCode, VendorCodeIsNeitherBlamedForTunedFatbinsNorPassedForAStrayOne) {
  const Inventory cudnn =
      lone_file("libcudnn_ops.so.9", library_with({fatbins("sm_75 sm_80 sm_90", 400),
                                                   fatbins("sm_90a", 900), fatbins("sm_70", 2)}));
  EXPECT_EQ(summary(predicted(cudnn, "A100")), "pass");
  EXPECT_EQ(summary(predicted(cudnn, "V100")), "fail gpu-too-old");
}

TEST(GpuCode, AStaticallyLinkedVendorsPtxDoesNotSaveAFramework) {
  Inventory inventory = torch_environment("1.12.1", "11.3", "sm_70");
  Binary kernels =
      library_with({fatbins("sm_70 sm_80", 300), fatbins("sm_70 sm_80 compute_80@73", 900)});
  kernels.holds_vendor_code = true;
  inventory.files.add(site + "/torch/lib/libtorch_cuda.so", kernels);
  EXPECT_EQ(summary(predicted(inventory, "H100")), "fail gpu-too-new");
}

TEST(GpuCode, AStraySampleIsOnlyANote) {
  Inventory inventory = current_torch();
  Binary sample = library_with({fatbins("sm_35")});
  sample.kind = BinaryKind::program;
  inventory.files.add("/usr/local/cuda/extras/demo_suite/nbody", sample);
  EXPECT_EQ(summary(predicted(inventory, "A100")), "pass");
}

TEST(GpuCode, NothingToJudgeAndADamagedFileAreNeverAPass) {
  EXPECT_EQ(summary(predicted(python_environment(), "A100")), "unknown no-evidence");
  Inventory inventory = current_torch();
  install(inventory, "ops", "1.0",
          {{"ops/_C.cpython-310-x86_64-linux-gnu.so", {.damage = "it is cut short"}}});
  EXPECT_EQ(summary(predicted(inventory, "A100")), "unknown no-evidence");
}

TEST(GpuCode, ThorIsNotOfTheFamilyThatItsOldNumberSuggests) {
  EXPECT_EQ(alone("sm_101", "sm_101"), "pass");
  EXPECT_EQ(alone("sm_101a", "sm_101"), "pass");
  EXPECT_EQ(alone("sm_101", "sm_110"), "pass");
  EXPECT_EQ(alone("sm_100", "sm_101"), "fail extension-arch");
  EXPECT_EQ(alone("sm_101", "sm_103"), "fail extension-arch");
  EXPECT_EQ(alone("sm_100f", "sm_107"), "pass");
}

TEST(GpuCode, OlderPtxBesideOneThatIsTooNewIsOnlyAHope) {
  const std::string mixed = "compute_75@78 compute_80@88";
  EXPECT_EQ(alone(mixed, "H100@535.104.05"), "warn ptx-too-new");
  EXPECT_EQ(alone(mixed, "T4@535.104.05"), "pass");
  EXPECT_EQ(alone(mixed, "H100@580.65.06"), "pass");
  EXPECT_EQ(alone(mixed + " sm_90", "H100@535.104.05"), "pass");
}

}  // namespace
}  // namespace envmatrix::verdict
