#include <cstdint>

#include "verdict/requirement.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace envmatrix;
  verdict::evaluate_requirement(
      {reinterpret_cast<const char*>(data), size},
      {Version(12, 2), Version("535.104.05"), {86}, {"geforce", "geforcertx"}});
  return 0;
}
