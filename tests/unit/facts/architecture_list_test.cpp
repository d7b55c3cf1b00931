#include "facts/architecture_list.hpp"
#include "expectations.hpp"

namespace envmatrix::facts {
namespace {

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

}  // namespace
}  // namespace envmatrix::facts
