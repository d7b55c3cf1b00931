#pragma once

#include <optional>

#include "model/binary.hpp"
#include "scan/reader.hpp"

namespace envmatrix::scan {

// Reads a 64-bit little-endian ELF file into `binary`; false for any other ELF file.
// Throws MalformedData.
bool read_elf(Reader& reader, Binary& binary);

}  // namespace envmatrix::scan
