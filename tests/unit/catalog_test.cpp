#include "catalog/catalog.hpp"

#include <gtest/gtest.h>

#include "catalog/wheel_entry.hpp"
#include "facts/architecture_list.hpp"
#include "facts/frameworks.hpp"
#include "facts/gpu_names.hpp"
#include "facts/signatures.hpp"
#include "facts/toolkits.hpp"
#include "expectations.hpp"
#include "inventories.hpp"
#include "search/analyzed_build.hpp"
#include "util/resources.hpp"

namespace envmatrix {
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
    EXPECT_THAT(shelf_of(framework), Not(IsEmpty()));
    for (const auto& build : shelf_of(framework)) {
      EXPECT_TRUE(build->cuda()) << build->title();
      EXPECT_TRUE(std::ranges::any_of(
          Strings{"sm_60", "sm_75", "sm_80"},
          [&](const std::string& gpu) { return works(build->judge({parse_gpu(gpu)}).verdict); }))
          << build->title();
    }
  }
}

TEST(Catalog, AgreesWithTheReleasesThatFixesName) {
  size_t checked = 0;
  for (const Generation& generation : generations()) {
    const Target target = {parse_gpu(generation.capability.sm())};
    const Release* release = nearest_working_release("torch", Version(1, 0), target);
    for (const auto& build : shelf_of("torch")) {
      if (release == nullptr || build->build().origin != Origin::read ||
          build->build().release() != release->version)
        continue;
      EXPECT_TRUE(works(build->judge(target).verdict))
          << build->title() << " on " << target.gpu->name;
      EXPECT_EQ(build->cuda(), release->cuda);
      ++checked;
    }
  }
  EXPECT_GT(checked, 10);
}

TEST(ArchitectureList, IsReadInEveryNotation) {
  const auto names = [](std::string_view list) {
    Strings all;
    for (const GpuImage& image : parse_architectures(list)) all.push_back(image.name());
    return join(all, " ");
  };
  EXPECT_EQ(names("8.6+PTX;7.0 9.0a"), "sm_70 sm_86 sm_90a compute_86");
  EXPECT_EQ(names("75-real;120-virtual"), "sm_75 compute_120");
  EXPECT_EQ(names("['sm_100f', 'compute_37']"), "sm_100f compute_37");
  EXPECT_EQ(names("all 1.1"), "");
}

TEST(Signatures, StandTogetherBySymptomAndInLowerCase) {
  std::vector<Symptom> ended;
  for (size_t i = 1; i < signatures().size(); ++i) {
    const Signature& signature = signatures()[i];
    EXPECT_EQ(lower(signature.text), signature.text);
    if (signature.symptom != signatures()[i - 1].symptom)
      ended.push_back(signatures()[i - 1].symptom);
    EXPECT_FALSE(has(ended, signature.symptom)) << signature.text;
  }
}

TEST(Catalog, TorchsCondaBuildsCarryPtxUpTo2_0AndForCuda11_8UpTo2_5) {
  size_t checked = 0;
  for (const auto& shelved : shelf_of("torch")) {
    const Build& build = shelved->build();
    if (build.channel != Channel::conda || build.release() < Version(1, 4)) continue;
    const bool has_ptx =
        has(build.code, GpuImage{.kind = CodeKind::ptx, .arch = ComputeCapability{37}});
    EXPECT_EQ(has_ptx, build.release() < Version(2, 1) || build.cuda == Version(11, 8))
        << shelved->title();
    ++checked;
  }
  EXPECT_GT(checked, 40);
}

}  // namespace
}  // namespace envmatrix
