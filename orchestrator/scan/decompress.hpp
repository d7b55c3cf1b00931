#pragma once

#include <cstdint>
#include <memory>

#include "util/byte_source.hpp"

namespace envmatrix::scan {

// These throw MalformedData, as they are read, for a stream that is corrupt or cut short.

// A zip member's raw deflate stream.
std::unique_ptr<ByteSource> inflated(ByteSource& source);

// gzip or zstd, told by the first bytes, in any number of members. Anything else passes through.
std::unique_ptr<ByteSource> decompressed(ByteSource& source);

}  // namespace envmatrix::scan
