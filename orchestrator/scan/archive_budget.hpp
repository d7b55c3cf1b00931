#pragma once

#include <cstdint>
#include <string_view>

#include "model/inventory.hpp"

namespace envmatrix::scan {

// What one archive may cost, so that a small one cannot take hours or all memory. Past a limit
// these throw MalformedData.
class ArchiveBudget {
 public:
  void add_packed(uint64_t bytes) { packed_ += bytes; }
  void add_expanded(uint64_t bytes);
  // Of a sparse file, filled in to be read.
  void add_holes(uint64_t bytes);
  void add_name(std::string_view name);

  // These only count, since the reader of one entry may make light of an error. See `check`.
  void keep(uint64_t bytes) { kept_ += bytes; }
  void keep(const FileNode& node);
  void check() const;

 private:
  uint64_t packed_ = 0;
  uint64_t expanded_ = 0;
  uint64_t holes_ = 0;
  uint64_t kept_ = 0;
};

}  // namespace envmatrix::scan
