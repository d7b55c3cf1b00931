#pragma once

#include "model/binary.hpp"
#include "scan/elf_layout.hpp"
#include "scan/reader.hpp"

namespace envmatrix::scan {

// Reads what the dynamic loader would: needed libraries, search paths, versions and symbols.
void read_linking(Reader& reader, const ElfLayout& layout, Binary& binary);

}  // namespace envmatrix::scan
