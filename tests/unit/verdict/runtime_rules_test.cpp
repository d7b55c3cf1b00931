#include "expectations.hpp"
#include "facts/gpu_names.hpp"
#include "facts/libraries.hpp"
#include "inventories.hpp"
#include "scan/packages.hpp"
#include "verdict/check_names.hpp"
#include "verdict/measure.hpp"

namespace envmatrix::verdict {
namespace {

void add_library(Inventory& inventory, const std::string& soname, const std::string& file = "") {
  inventory.env["LD_LIBRARY_PATH"] = "/cuda";
  inventory.files.add("/cuda/" + (file.empty() ? soname : file), Binary{.machine = 62});
  if (!file.empty()) inventory.files.add("/cuda/" + soname, Link{file});
}

Inventory with_tensorflow(Inventory inventory, const std::string& cuda, const Strings& sonames) {
  install(inventory, "tensorflow", "2.4.0",
          {{"tensorflow/python/_pywrap_tensorflow_internal.so",
            library_with({fatbins("sm_70 sm_80 sm_90")})}});
  inventory.files.add(site + "/tensorflow/python/platform/build_info.py",
                      Text{"build_info = {'cuda_version': '" + cuda + "'}"});
  for (const std::string& soname : sonames) add_library(inventory, soname);
  return inventory;
}

Inventory with_compat(Inventory inventory, const std::string& driver) {
  inventory.files.add("/usr/local/cuda/compat/libcuda.so." + driver, Binary());
  inventory.files.add("/usr/local/cuda/compat/libcuda.so.1", Link{"libcuda.so." + driver});
  return inventory;
}

TEST(Runtimes, EachFrameworkHasItsOwnDriverFloor) {
  const Inventory both = with_tensorflow(torch_environment("2.8.0", "12.8", "sm_80"), "13.0",
                                         {"libcudart.so.13", "libcublas.so.13", "libcudnn.so.9"});
  EXPECT_EQ(summary(predicted(both, "A100@570")), "fail driver-too-old");
  EXPECT_EQ(predicted(both, "A100").drivers.value().lowest.text(), "580");
}

TEST(Runtimes, TensorFlowMissesALibraryOfWhichThereIsOnlyAnotherRelease) {
  Inventory image = with_tensorflow(
      python_environment(), "11.0",
      {"libcudart.so.11.0", "libcublas.so.11", "libcudnn.so.8", "libcusolver.so.11"});
  EXPECT_EQ(predicted(image, "A100").findings.at(0).subject, "libcusolver.so.10");
  image.files.add("/cuda/libcusolver.so.10", Link{"libcusolver.so.11"});
  EXPECT_EQ(summary(predicted(image, "A100")), "pass");
}

TEST(Runtimes, MathLibrariesHaveMajorVersionsOfTheirOwn) {
  const auto names = [](const char* cuda) {
    Strings all;
    for (const char* family : {"cufft", "cusolver", "cusparse"})
      all.push_back(
          facts::version_in_name(facts::soname_for(family, Version(cuda))).value().text());
    return join(all, " ");
  };
  EXPECT_EQ(names("10.0"), "10.0 10.0 10.0");
  EXPECT_EQ(names("10.1"), "10 10 10");
  EXPECT_EQ(names("11.0"), "10 10 11");
  EXPECT_EQ(names("11.8"), "10 11 11");
  EXPECT_EQ(names("12.4"), "11 11 12");
  EXPECT_EQ(names("13.0"), "12 12 12");
}

TEST(Runtimes, CudnnHasDroppedVoltaWhateverCodeItKeeps) {
  Inventory image =
      with_tensorflow(python_environment(), "12.5", {"libcudart.so.12", "libcublas.so.12"});
  add_library(image, "libcudnn.so.9", "libcudnn.so.9.11.0");
  EXPECT_EQ(summary(predicted(image, "V100")), "fail gpu-too-old");
  EXPECT_EQ(predicted(image, "V100").findings.at(0).fix.command(),
            "pip install nvidia-cudnn-cu12==9.10.2.21");
  EXPECT_EQ(summary(predicted(image, "T4")), "pass");
}

TEST(Runtimes, CublasLtIsNotJudgedByItsNewestKernels) {
  const Inventory library = lone_file(
      "libcublasLt.so.13",
      library_with({fatbins("sm_100 sm_120", 28), fatbins("sm_75 sm_80 sm_90 sm_100 sm_120", 24)}));
  EXPECT_EQ(summary(predicted(library, "H100")), "pass");
}

TEST(Runtimes, WhatIsNewerThanTheTablesIsNotGuessed) {
  Inventory file = lone_file("ops.so", extension_with("compute_80@99"));
  EXPECT_EQ(predicted(file, "A100@900").verdict, Verdict::unknown);
  EXPECT_GT(predicted(file, "A100").drivers.value().lowest.major(), 610);
  Inventory image = torch_environment("2.9.0", "13.0", "sm_80");
  image.env["NVIDIA_REQUIRE_CUDA"] = "cuda>=19.4";
  EXPECT_EQ(summary(predicted(image, "A100@580")), "fail driver-too-old");
}

TEST(Runtimes, SomeModelsAskMoreThanTheirGeneration) {
  const Inventory torch = torch_environment("2.1.2", "12.1", "sm_90");
  EXPECT_EQ(summary(predicted(torch, "H100@525")), "pass");
  EXPECT_EQ(summary(predicted(torch, "H200@525")), "warn driver-too-old");
  EXPECT_EQ(predicted(torch, "GH200").verdict, Verdict::unknown);
}

TEST(DriverOverrides, AnImagesOwnLibcudaHelpsADataCentreGpuAndBreaksAGeForce) {
  Inventory image = with_compat(torch_environment("2.5.1", "12.4", "sm_80"), "550.54.15");
  EXPECT_EQ(summary(predicted(image, "A100@470.82.01")), "warn driver-too-old");
  EXPECT_EQ(summary(predicted(image, "RTX 3060@470.82.01")), "fail driver-too-old");
  EXPECT_EQ(summary(predicted(image, "RTX 3060@535")), "warn no-gpu-access");
  EXPECT_EQ(summary(predicted(image, "RTX 3060@570")), "pass");
  image.env["LD_LIBRARY_PATH"] = "/usr/local/cuda/compat";
  EXPECT_EQ(summary(predicted(image, "RTX 3060@535")), "fail no-gpu-access");
  EXPECT_EQ(summary(predicted(image, "A100@570")), "warn no-gpu-access");
}

TEST(DriverOverrides, TheJitVariablesRuleOutOneKindOfCode) {
  Inventory file = lone_file("ops.so", extension_with("sm_70 compute_80@70"));
  file.env = {{"CUDA_FORCE_PTX_JIT", "1"}};
  EXPECT_EQ(predicted(file, "V100").verdict, Verdict::fail);
  EXPECT_EQ(predicted(file, "A100").verdict, Verdict::pass);
  file.env = {{"CUDA_DISABLE_PTX_JIT", "1"}};
  EXPECT_EQ(predicted(file, "V100").verdict, Verdict::pass);
  EXPECT_EQ(predicted(file, "A100").verdict, Verdict::fail);
}

TEST(Measuring, AFileThatTheDriverRefusedInOtherWordsStaysAFailure) {
  Inventory file = lone_file("ops.so", extension_with("compute_70@72"));
  scan::describe(file);
  const stack::Stack stack = stack::analyse(file, {});
  CheckReport device = {check_names::device};
  device.steps = {
      {"driver", CheckStatus::pass, 0, "", "", "", {{"version", "450.80.02"}}},
      {"gpu", CheckStatus::pass, 0, "", "", "", {{"name", "Tesla T4"}, {"capability", "75"}}}};
  CheckReport modules = {check_names::modules};
  modules.steps = {{"load-module", CheckStatus::skip, 0, stack.subjects.at(0).path, "218"}};
  CellResult cell = {{}, facts::parse_target("T4")};
  judge_cell(stack, {device, modules}, cell);
  EXPECT_EQ(cell.evidence, Evidence::measured);
  EXPECT_EQ(summary(cell), "fail ptx-too-new");
}

}  // namespace
}  // namespace envmatrix::verdict
