#include "scan/archive_budget.hpp"

#include "scan/bytes.hpp"

namespace envmatrix::scan {
namespace {

constexpr uint64_t gigabyte = uint64_t{1} << 30U;
// gzip cannot pass 1,032, so a layer with a vast file of zeros, as useradd leaves, is still read.
constexpr uint64_t highest_ratio = 2000;

}  // namespace

void ArchiveBudget::add_expanded(uint64_t bytes) {
  expanded_ += std::min(bytes, UINT64_MAX / 2 - expanded_);
  check();
}

void ArchiveBudget::add_holes(uint64_t bytes) {
  holes_ += bytes;
  check();
}

void ArchiveBudget::add_name(std::string_view name) {
  if (name.size() > 4096) throw MalformedData("a name in it is longer than 4096 bytes");
  keep(name.size());
}

void ArchiveBudget::keep(const FileNode& node) {
  if (const Text* text = std::get_if<Text>(&node)) keep(text->content.size());
}

void ArchiveBudget::check() const {
  if (expanded_ > 4 * gigabyte + highest_ratio * packed_)
    throw MalformedData("it expands to more than 4 GB, and to more than 2000 times its size");
  if (holes_ > gigabyte)
    throw MalformedData("its sparse files of code have more than 1 GB of holes");
  if (kept_ > gigabyte / 2) throw MalformedData("its names and metadata come to more than 512 MB");
}

}  // namespace envmatrix::scan
