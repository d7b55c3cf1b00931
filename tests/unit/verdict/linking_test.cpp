#include "expectations.hpp"
#include "inventories.hpp"

namespace envmatrix::verdict {
namespace {

Inventory torch_with(const Binary& extension) {
  Inventory inventory = torch_environment("2.1.2", "12.1", "sm_80");
  install(inventory, "ops", "1.0", {{"ops/_C.so", extension}});
  return inventory;
}

Binary extension_needing(const std::string& soname) {
  Binary extension = extension_with("sm_80");
  extension.needed = {soname};
  return extension;
}

TEST(Linking, ALibraryCountsOnlyWhereTheLoaderLooks) {
  Inventory inventory = torch_with(extension_needing("libcusparse.so.12"));
  inventory.files.add("/somewhere/libcusparse.so.12", library_with({fatbins("sm_80")}));
  const CellResult cell = predicted(inventory, "A100");
  EXPECT_EQ(summary(cell), "fail missing-library");
  EXPECT_THAT(cell.findings[0].fix.text(), HasSubstr("nvidia-cusparse-cu12"));
  Inventory configured = inventory;
  configured.files.add("/etc/ld.so.conf.d/cuda.conf", Text{"/somewhere\n"});
  EXPECT_EQ(summary(predicted(configured, "A100")), "pass");
  inventory.env["LD_LIBRARY_PATH"] = "/somewhere";
  EXPECT_EQ(summary(predicted(inventory, "A100")), "pass");
}

TEST(Linking, ASearchPathStartsAtTheFilesOwnFolder) {
  Binary extension = extension_needing("libcusparse.so.12");
  extension.runpath = {"$ORIGIN/../ops.libs"};
  Inventory inventory = torch_with(extension);
  inventory.files.add(site + "/ops.libs/libcusparse.so.12", library_with({fatbins("sm_80")}));
  EXPECT_EQ(summary(predicted(inventory, "A100")), "pass");
}

TEST(Linking, NeitherTheDriverNorWhatALoneFileNeedsIsMissing) {
  EXPECT_EQ(summary(predicted(torch_with(extension_needing("libcuda.so.1")), "A100")), "pass");
  EXPECT_EQ(summary(predicted(lone_file("ops.so", extension_needing("libcudart.so.12")), "A100")),
            "pass");
}

TEST(Linking, AnExtensionForAnotherCudaIsAMismatch) {
  EXPECT_EQ(summary(predicted(torch_with(extension_needing("libcudart.so.11.0")), "A100")),
            "fail cuda-mismatch");
}

TEST(Linking, ATorchSymbolThatNothingProvidesIsNamed) {
  Binary extension = extension_with("sm_80");
  extension.torch_imports = {"_ZN3c105Error4whatEv"};
  EXPECT_EQ(summary(predicted(torch_with(extension), "A100")), "pass");
  extension.torch_imports.emplace_back("_ZN2at4goneEv");
  const CellResult cell = predicted(torch_with(extension), "A100");
  EXPECT_EQ(summary(cell), "fail abi-mismatch");
  EXPECT_THAT(cell.findings[0].detail, HasSubstr("at::gone"));
}

TEST(Linking, AGlibcThatIsTooOldIsAMismatch) {
  Binary extension = extension_needing("libc.so.6");
  extension.needed_versions = {"GLIBC_2.34"};
  Inventory image = torch_with(extension);
  image.extent = Extent::system;
  image.files.add("/lib64/libc.so.6", Binary{.machine = 62, .provided_versions = {"GLIBC_2.4"}});
  EXPECT_EQ(summary(predicted(image, "A100")), "fail abi-mismatch");
  image.files.add("/lib64/libc.so.6", Binary{.machine = 62, .provided_versions = {"GLIBC_2.36"}});
  EXPECT_EQ(summary(predicted(image, "A100")), "pass");
}

TEST(Linking, AStubAheadOfTheDriverCutsOffTheGpu) {
  Inventory image = torch_with(extension_with("sm_80"));
  image.files.add("/usr/local/cuda/lib64/stubs/libcuda.so.1", library_with({}));
  EXPECT_EQ(summary(predicted(image, "A100")), "pass");
  image.env["LD_LIBRARY_PATH"] = "/usr/local/cuda/lib64/stubs";
  EXPECT_EQ(summary(predicted(image, "A100")), "fail no-gpu-access");
}

TEST(Contents, ABuildForTheCpuFails) {
  Inventory inventory = python_environment();
  install(inventory, "torch", "2.1.2+cpu", {{"torch/lib/libtorch_cpu.so", library_with({})}});
  EXPECT_EQ(summary(predicted(inventory, "A100")), "fail cpu-only-build");
}

TEST(Contents, RequireCatchesAnExtensionWithNoGpuCode) {
  const Demands demands = {.require = {"ops._C"}};
  EXPECT_EQ(summary(predicted(torch_with(extension_with("")), "A100")), "pass");
  EXPECT_EQ(summary(predicted(torch_with(extension_with("")), "A100", demands)),
            "fail cpu-only-build");
  EXPECT_EQ(summary(predicted(torch_with(extension_with("sm_80")), "A100", demands)), "pass");
}

TEST(Contents, AnotherCudaThanTheCellsIsNoBuild) {
  const CellResult cell =
      predicted(torch_with(extension_with("sm_80")), "A100", {.cuda = Version(11, 8)});
  EXPECT_EQ(cell.verdict, Verdict::no_build);
  EXPECT_THAT(cell.findings[0].detail, HasSubstr("holds CUDA 12.1"));
}

TEST(Contents, AnotherPythonsPackagesDoNotCount) {
  Inventory inventory = torch_with(extension_with("sm_80"));
  inventory.files.add("/opt/old/lib/python3.6/site-packages/ops/_C.so", extension_with("sm_35"));
  EXPECT_EQ(summary(predicted(inventory, "A100")), "pass");
}

}  // namespace
}  // namespace envmatrix::verdict
