#pragma once

#include "scan/binary_file.hpp"

namespace envmatrix {

// Gives no more than it is asked for, as a file does.
class MemoryReader : public scan::Reader {
 public:
  explicit MemoryReader(std::string_view bytes) : bytes_(bytes) {}
  uint64_t size() const override { return bytes_.size(); }
  bool can_seek() const override { return true; }
  std::string_view view(uint64_t offset, size_t length) override {
    return offset < bytes_.size() ? bytes_.substr(offset, length) : std::string_view();
  }
  void keep(ByteRange /*range*/) override {}
  std::string fetch(ByteRange range) override {
    return std::string(view(range.offset, range.size));
  }

 private:
  std::string_view bytes_;
};

// Each piece is a fresh copy, so that a view that is kept too long shows.
class PieceSource : public ByteSource {
 public:
  PieceSource(std::string_view bytes, size_t piece_size) : bytes_(bytes), piece_size_(piece_size) {}
  std::string_view next() override {
    const std::string_view piece = bytes_.substr(0, piece_size_);
    piece_ = std::vector<char>(piece.begin(), piece.end());
    bytes_.remove_prefix(piece.size());
    return {piece_.data(), piece_.size()};
  }

 private:
  std::string_view bytes_;
  size_t piece_size_;
  std::vector<char> piece_;
};

inline std::optional<Binary> read_by_seeking(std::string_view bytes) {
  MemoryReader reader(bytes);
  return scan::read_binary(reader, "");
}

inline std::optional<Binary> read_by_streaming(std::string_view bytes, size_t piece_size) {
  PieceSource source(bytes, piece_size);
  scan::StreamReader reader(source, bytes.size());
  return scan::read_binary(reader, "");
}

}  // namespace envmatrix
