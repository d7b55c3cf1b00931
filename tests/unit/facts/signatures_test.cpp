#include "facts/signatures.hpp"

#include "expectations.hpp"
#include "facts/table.hpp"

namespace envmatrix::facts {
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

TEST(Signatures, EachIsFoundInItsExampleAndGivesItsSymptom) {
  const std::vector<Row> rows = read_table("signatures.tsv");
  for (size_t i = 0; i < rows.size(); ++i) {
    const Signature& signature = signatures().at(i);
    const std::string example = rows[i].text("example");
    const std::vector<SignatureMatch> found = find_signatures(example);
    EXPECT_THAT(lower(example), HasSubstr(std::string(signature.text)));
    ASSERT_EQ(found.empty(), signature.symptom == Symptom::harmless) << example;
    if (found.empty()) continue;
    EXPECT_EQ(found.front().signature->symptom, signature.symptom) << example;
  }
}

TEST(Signatures, TheHostsMemoryIsNotTheGpus) {
  for (const char* line :
       {"OSError: [Errno 12] Cannot allocate memory", "Out of memory: Killed process 7 (python)",
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes. Error code 12 "
        "(Cannot allocate memory)"})
    EXPECT_EQ(find_signatures(line).at(0).signature->symptom, Symptom::host_memory_full) << line;
  EXPECT_THAT(find_signatures("libgomp.so.1: cannot allocate memory in static TLS block"),
              IsEmpty());
}

}  // namespace
}  // namespace envmatrix::facts
