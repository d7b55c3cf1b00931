#include "specs/specifier_set.hpp"
#include "expectations.hpp"

namespace envmatrix::specs {
namespace {

std::string held_by(const char* range) {
  Strings kept = {"1.9.1", "1.13.0", "2.0.0", "2.1.0rc1", "2.1.0", "2.1.2", "2.10.0"};
  std::erase_if(kept, [&](const std::string& one) {
    return !SpecifierSet::from_typed(range).holds(PackageVersion::parse(one).value());
  });
  return join(kept, " ");
}

TEST(SpecifierSet, HoldsWhatPipWould) {
  EXPECT_EQ(held_by(">=1.13, <2.1"), "1.13.0 2.0.0");
  EXPECT_EQ(held_by("==2.1"), "2.1.0");
  EXPECT_EQ(held_by(">=2.1.0rc1"), "2.1.0rc1 2.1.0 2.1.2 2.10.0");
  EXPECT_EQ(held_by("==2.*,!=2.0.0"), "2.1.0rc1 2.1.0 2.1.2 2.10.0");
  EXPECT_EQ(held_by("~=2.1"), "2.1.0 2.1.2 2.10.0");
  EXPECT_THAT(refusal([] { return SpecifierSet::from_typed("=>2"); }), HasSubstr("not a range"));
}

TEST(SpecifierSet, TakesWhatPeopleTypeForASeries) {
  for (const char* series : {"2.1", "=2.1", "2.1.x", "2.1.*", "==2.1.x"})
    EXPECT_EQ(held_by(series), "2.1.0rc1 2.1.0 2.1.2") << series;
  EXPECT_EQ(held_by(">=2.10.*"), "2.10.0");
  EXPECT_EQ(held_by("2.1.0rc1"), "2.1.0rc1");
}

}  // namespace
}  // namespace envmatrix::specs
