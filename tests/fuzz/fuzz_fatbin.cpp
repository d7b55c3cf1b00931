#include <cstdlib>

#include "both_readers.hpp"
#include "scan/fatbin.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace envmatrix;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (!bytes.starts_with(scan::fatbin_magic)) return -1;
  if (read_by_seeking(bytes) != read_by_streaming(bytes, 61)) std::abort();
  return 0;
}
