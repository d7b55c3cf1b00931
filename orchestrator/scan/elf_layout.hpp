#pragma once

#include <elf.h>

#include <string>
#include <vector>

#include "model/binary.hpp"

namespace envmatrix::scan {

struct Section {
  std::string name;
  Elf64_Shdr header;

  ByteRange range() const { return {header.sh_offset, header.sh_size}; }
};

struct ElfLayout {
  std::vector<Elf64_Phdr> segments;
  std::vector<Section> sections;
};

// The largest table that is read into memory, and the largest part that a stream keeps for it.
inline constexpr uint64_t largest_table = uint64_t{48} << 20U;

}  // namespace envmatrix::scan
