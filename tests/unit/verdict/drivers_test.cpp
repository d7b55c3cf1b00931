#include <rapidcheck.h>

#include "expectations.hpp"
#include "facts/toolkits.hpp"
#include "inventories.hpp"
#include "verdict/requirement.hpp"

namespace envmatrix::verdict {
namespace {

std::string with_cuda(const std::string& cuda, const std::string& target) {
  return summary(
      predicted(torch_environment("2.0.1", cuda, "sm_37 sm_60 sm_70 sm_80 sm_90"), target));
}

Requirement on_470(const std::string& expression) {
  return evaluate_requirement(expression,
                              {Version(11, 4), Version("470.82.01"), {86}, {"geforce"}});
}

TEST(Drivers, BeforeCuda11TheToolkitsOwnDriverIsTheFloor) {
  EXPECT_EQ(with_cuda("10.2", "V100@440.33"), "pass");
  EXPECT_EQ(with_cuda("10.2", "V100@418.39"), "fail driver-too-old");
}

TEST(Drivers, FromCuda11AnyDriverOfTheMajorReleaseWillDo) {
  EXPECT_EQ(with_cuda("11.8", "V100@450.80.02"), "pass");
  EXPECT_EQ(with_cuda("11.8", "V100@450.51.05"), "fail driver-too-old");
  EXPECT_EQ(with_cuda("12.8", "V100@525"), "pass");
  EXPECT_EQ(with_cuda("12.1", "V100@520.61.05"), "fail driver-too-old");
}

TEST(Drivers, WindowsNumbersHaveFloorsOfTheirOwn) {
  EXPECT_EQ(with_cuda("12.1", "RTX 3060@527.41"), "pass");
  EXPECT_EQ(with_cuda("12.1", "RTX 3060@526.98"), "fail driver-too-old");
  EXPECT_EQ(with_cuda("11.8", "K80@472.12"), "pass");
}

TEST(Drivers, AGpuNeedsADriverThatAlreadyAndStillSupportsIt) {
  EXPECT_EQ(with_cuda("11.8", "H100@470.82.01"), "fail driver-too-old");
  EXPECT_EQ(with_cuda("11.8", "K80@535.104.05"), "fail gpu-too-old");
  EXPECT_EQ(with_cuda("12.1", "V100@590.44.01"), "fail gpu-too-old");
}

TEST(Drivers, WithNoDriverNamedTheRangeThatWouldDoIsReported) {
  const CellResult cell = predicted(torch_environment("2.1.2", "12.1", "sm_70"), "V100");
  EXPECT_EQ(cell.drivers.value().lowest.text(), "525.60.13");
  EXPECT_EQ(cell.drivers.value().last_branch, 580);
}

TEST(Drivers, TheImagesRequirementCanRefuseADriverThatWouldWork) {
  Inventory image = torch_environment("2.5.1", "12.4", "sm_80");
  image.env["NVIDIA_REQUIRE_CUDA"] = "cuda>=12.4 brand=tesla,driver>=535,driver<536";
  EXPECT_EQ(summary(predicted(image, "RTX 3060@535.104.05")), "fail driver-too-old");
  EXPECT_EQ(summary(predicted(image, "RTX 3060@550")), "pass");
  image.env["NVIDIA_DISABLE_REQUIRE"] = "yes";
  EXPECT_EQ(summary(predicted(image, "RTX 3060@535.104.05")), "fail driver-too-old");
  image.env["NVIDIA_DISABLE_REQUIRE"] = "1";
  EXPECT_EQ(summary(predicted(image, "RTX 3060@535.104.05")), "pass");
}

TEST(Requirements, FollowTheToolkitsGrammar) {
  for (const char* met :
       {"", "cuda>=11.4", "CUDA=11.4.0", "cuda>=12 brand=GeForce,driver>=470,driver<471",
        "arch>8.0,,brand!=tesla", "cuda>=11 nonsense"})
    EXPECT_EQ(on_470(met), Requirement::met) << met;
  for (const char* unmet : {"cuda>=11.10", "driver=470", "driver<=470", "cuda>=12,nonsense"})
    EXPECT_EQ(on_470(unmet), Requirement::not_met) << unmet;
  for (const char* invalid :
       {"cuda==11.4", "nonsense cuda>=11", "brand>tesla", "cuda>=", "memory>1"})
    EXPECT_EQ(on_470(invalid), Requirement::invalid) << invalid;
}

TEST(Requirements, SpacesAreOrAndCommasAreAnd) {
  EXPECT_TRUE(rc::check([] {
    const auto term = [] {
      return *rc::gen::element<std::string>("cuda", "driver", "arch") +
             *rc::gen::element<std::string>("=", "!=", "<", "<=", ">", ">=") +
             *rc::gen::element<std::string>("8.6", "11.4", "12", "470", "470.82.1");
    };
    const auto met = [](const std::string& text) { return on_470(text) == Requirement::met; };
    const Strings terms = {term(), term(), term()};
    RC_ASSERT(met(terms[0] + " " + terms[1] + "," + terms[2]) ==
              (met(terms[0]) || (met(terms[1]) && met(terms[2]))));
  }));
}

TEST(Requirements, NothingAfterAnAlternativeThatIsMetMatters) {
  EXPECT_TRUE(rc::check([](const std::string& rest) {
    on_470(rest);
    RC_ASSERT(on_470("cuda>=11 " + rest) == Requirement::met);
  }));
}

TEST(Toolkits, TheTableIsInOrder) {
  EXPECT_TRUE(std::ranges::is_sorted(facts::toolkits(), {}, &facts::Toolkit::cuda));
  EXPECT_TRUE(std::ranges::is_sorted(facts::toolkits(), {}, &facts::Toolkit::linux_driver));
  EXPECT_TRUE(std::ranges::is_sorted(facts::toolkits(), {}, &facts::Toolkit::ptx_version));
}

TEST(Drivers, AGpuThatIsNewerThanTheTablesNeverPassesOnAnOldDriver) {
  const auto by_ptx = [](const std::string& target) {
    return summary(predicted(lone_file("ops.so", extension_with("compute_80@78")), target));
  };
  for (const char* gpu : {"sm_107", "sm_109", "sm_130"})
    EXPECT_EQ(by_ptx(gpu + std::string("@535.104.05")), "fail driver-too-old") << gpu;
  EXPECT_EQ(by_ptx("sm_107@610.43.02"), "fail driver-too-old");
  EXPECT_EQ(by_ptx("sm_107@615.71.09"), "pass");
}

TEST(Drivers, AToolkitThatIsNewerThanTheTablesNeverPasses) {
  EXPECT_EQ(with_cuda("13.5", "H100@580.65.06"), "pass");
  EXPECT_EQ(with_cuda("13.9", "H100@575.57.08"), "fail driver-too-old");
  EXPECT_EQ(with_cuda("14.0", "H100@620.70.06"), "fail driver-too-old");
  EXPECT_EQ(with_cuda("14.0", "H100@700.10"), "unknown no-evidence");
}

}  // namespace
}  // namespace envmatrix::verdict
