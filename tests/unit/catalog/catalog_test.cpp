#include "catalog/catalog.hpp"

#include <gtest/gtest.h>

#include "catalog/wheel_entry.hpp"
#include "expectations.hpp"
#include "facts/frameworks.hpp"
#include "facts/gpu_names.hpp"
#include "facts/toolkits.hpp"
#include "inventories.hpp"
#include "search/analyzed_build.hpp"
#include "util/resources.hpp"

namespace envmatrix::catalog {
namespace {

TEST(Catalog, AnEntryKeepsAllThatIsJudgedButTheSymbols) {
  Binary binary = library_with({fatbins("sm_70 sm_90a compute_70@65"), fatbins("sm_100f", 3)});
  binary.fatbins[1].images[0].zstd = binary.fatbins[1].images[0].new_abi = true;
  binary.needed = {"libcudart.so.12", "libm.so.6"};
  binary.runpath = {"$ORIGIN/../lib"};
  binary.soname = "libops.so.1";
  binary.holds_vendor_code = true;
  binary.torch_exports = {1, 2};
  FileTree wheel;
  wheel.add("ops/libops.so", binary);
  wheel.add("ops/libother.so", Binary());

  const FileTree read = read_wheel_entry("ops-1.0-py3-none-any.whl", write_wheel_entry(wheel));
  const Binary* kept = read.find<Binary>("/ops/libops.so");
  ASSERT_NE(kept, nullptr);
  EXPECT_EQ(kept->fatbins, binary.fatbins);
  EXPECT_EQ(std::tie(kept->soname, kept->runpath, kept->holds_vendor_code),
            std::tie(binary.soname, binary.runpath, binary.holds_vendor_code));
  EXPECT_THAT(kept->needed, ElementsAre("libcudart.so.12"));
  EXPECT_THAT(kept->torch_exports, IsEmpty());
  EXPECT_FALSE(read.exists("/ops/libother.so"));
}

TEST(Catalog, IsSmallAndNamesNoAddress) {
  size_t bytes = 0;
  for (const auto& [name, content] : resources()) {
    if (!name.starts_with("data/catalog/")) continue;
    bytes += content.size();
    EXPECT_FALSE(contains(content, "://")) << name;
  }
  EXPECT_LT(bytes, 2'000'000);
}

TEST(Catalog, HoldsEveryReleaseThatItLists) {
  for (const std::string& line : split(resource("data/catalog/releases.txt"), '\n')) {
    if (line.starts_with('#')) continue;
    const Strings requirements = split(line.substr(line.find(' ')), ' ');
    EXPECT_NE(std::ranges::find(catalog_builds(), requirements, &Build::requirements),
              catalog_builds().end())
        << line;
  }
}

TEST(Catalog, EveryBuildHasACudaVersionAndWorksOnSomeGpu) {
  for (const char* framework :
       {"torch", "torchvision", "tensorflow", "jax", "cupy", "onnxruntime"}) {
    EXPECT_THAT(search::builds_of(framework), Not(IsEmpty()));
    for (const auto& build : search::builds_of(framework)) {
      EXPECT_TRUE(build->cuda()) << build->title();
      EXPECT_TRUE(std::ranges::any_of(Strings{"sm_60", "sm_75", "sm_80"},
                                      [&](const std::string& gpu) {
                                        return works(build->judge({facts::parse_gpu(gpu)}).verdict);
                                      }))
          << build->title();
    }
  }
}

TEST(Catalog, TorchsCondaBuildsCarryPtxUpTo2_0AndForCuda11_8UpTo2_5) {
  size_t checked = 0;
  for (const auto& analyzed : search::builds_of("torch")) {
    const Build& build = analyzed->build();
    if (build.channel != Channel::conda || build.release() < Version(1, 4)) continue;
    const bool has_ptx =
        has(build.code, GpuImage{.kind = CodeKind::ptx, .arch = ComputeCapability{37}});
    EXPECT_EQ(has_ptx, build.release() < Version(2, 1) || build.cuda == Version(11, 8))
        << analyzed->title();
    ++checked;
  }
  EXPECT_GT(checked, 40);
}

}  // namespace
}  // namespace envmatrix::catalog
