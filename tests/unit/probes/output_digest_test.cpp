#include "probes/output_digest.hpp"

#include "expectations.hpp"

namespace envmatrix {
namespace {

TEST(OutputDigest, FindsASignatureWhereverAnEndlessLineIsCut) {
  const std::string message = "Invalid Device Function";
  for (size_t cut = 0; cut <= message.size(); ++cut) {
    probe::OutputDigest digest({"invalid device function"});
    digest.add(std::string(100'000, 'x') + message.substr(0, cut));
    digest.add(message.substr(cut) + std::string(100'000, 'y'));
    digest.finish();
    EXPECT_THAT(digest.matches(), ElementsAre(HasSubstr(message)));
  }
}

TEST(OutputDigest, KeepsTheStartTheEndAndTheRecords) {
  probe::OutputDigest digest({});
  digest.add("first\n@envmatrix {}\n");
  for (int i = 0; i < 1000; ++i) digest.add(std::string(1000, '.') + "\n");
  digest.add("last");
  digest.finish();
  EXPECT_THAT(digest.records(), ElementsAre("{}"));
  EXPECT_THAT(digest.text(),
              AllOf(StartsWith("first"), HasSubstr("bytes left out"), testing::EndsWith("last")));
  EXPECT_LT(digest.text().size(), 40'000);
}

TEST(OutputDigest, AHarmlessLineDoesNotHideALaterOneWithTheSameWords) {
  probe::OutputDigest digest({"is not defined"}, {"we fallback"});
  digest.add("We fallback: sm_86 is not defined\n");
  digest.add("fatal: sm_86 is not defined\n");
  digest.finish();
  EXPECT_THAT(digest.matches(), ElementsAre("fatal: sm_86 is not defined"));
}

}  // namespace
}  // namespace envmatrix
