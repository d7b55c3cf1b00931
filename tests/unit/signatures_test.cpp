#include "facts/signatures.hpp"

#include "expectations.hpp"

namespace envmatrix {
namespace {

const std::string refused = "ptxas fatal   : Value 'sm_86' is not defined for option 'gpu-name'";

TEST(Signatures, EveryHarmlessOneOutranksAllOthersOnItsLine) {
  for (const Signature& harmless : signatures()) {
    if (harmless.symptom != Symptom::harmless) continue;
    const std::string marker(harmless.text);
    EXPECT_THAT(find_signatures(std::string(marker).append(": ").append(refused)), IsEmpty());
    EXPECT_THAT(find_signatures(std::string(refused).append(": ").append(marker)), IsEmpty());
  }
}

TEST(Signatures, AHarmlessLineSaysNothingOfTheNext) {
  const std::string warning = "We fallback to the NVIDIA driver for compilation. " + refused;
  EXPECT_THAT(find_signatures(warning), IsEmpty());
  const std::vector<SignatureMatch> found = find_signatures(warning + "\n" + refused + "\n");
  ASSERT_FALSE(found.empty());
  EXPECT_EQ(found.front().line, refused);
}

}  // namespace
}  // namespace envmatrix
