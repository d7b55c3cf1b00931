#include "scan/reader.hpp"

#include "scan/bytes.hpp"

namespace envmatrix::scan {

std::string_view FileReader::view(uint64_t offset, size_t length) {
  if (!buffered_.holds(offset) || buffered_.end() - offset < length) {
    if (buffer_.size() < length) buffer_.resize(length);
    buffered_ = {offset, file_.read_at(offset, buffer_.data(), length)};
  }
  return std::string_view(buffer_).substr(offset - buffered_.offset, buffered_.end() - offset);
}

void StreamReader::pull() {
  piece_ = source_.next().substr(0, size_ - piece_offset_);
  if (piece_.empty()) throw MalformedData("it is cut short");
  copy_kept(piece_offset_, piece_);
}

void StreamReader::copy_kept(uint64_t offset, std::string_view bytes) {
  for (Kept& kept : kept_) {
    const uint64_t wanted = kept.range.offset + kept.bytes.size();
    if (ByteRange{offset, bytes.size()}.holds(wanted)) {
      kept.bytes += bytes.substr(wanted - offset, kept.range.size - kept.bytes.size());
    }
  }
}

std::string_view StreamReader::view(uint64_t offset, size_t length) {
  if (offset >= size_) return {};
  length = std::min<uint64_t>(length, size_ - offset);
  if (offset < piece_offset_) {
    if (piece_offset_ - offset > carry_.size()) throw MalformedData("it points backwards");
    carry_.erase(0, carry_.size() - (piece_offset_ - offset));
  } else {
    carry_.clear();
    while (offset >= piece_offset_ + piece_.size()) {
      piece_offset_ += piece_.size();
      pull();
    }
    piece_.remove_prefix(offset - piece_offset_);
    piece_offset_ = offset;
    if (piece_.size() >= length) return piece_;
  }
  while (carry_.size() < length) {
    if (piece_.empty()) pull();
    const std::string_view taken = piece_.substr(0, length - carry_.size());
    carry_ += taken;
    piece_.remove_prefix(taken.size());
    piece_offset_ += taken.size();
  }
  return carry_;
}

void StreamReader::keep(ByteRange range) {
  if (range.offset >= size_) return;
  range.size = std::min(range.size, size_ - range.offset);
  kept_.push_back({range, {}});
  kept_.back().bytes.reserve(range.size);
  copy_kept(piece_offset_ - carry_.size(), carry_);
  copy_kept(piece_offset_, piece_);
}

std::string StreamReader::fetch(ByteRange range) {
  std::string_view longest;
  for (const Kept& kept : kept_) {
    if (!kept.range.holds(range.offset)) continue;
    const uint64_t start = range.offset - kept.range.offset;
    const uint64_t length = std::min(range.size, kept.range.size - start);
    if (kept.bytes.size() < start + length) view(range.offset + length - 1, 1);
    if (length > longest.size()) longest = Bytes(kept.bytes).slice(start, length);
  }
  return std::string(longest);
}

std::string_view ReaderSource::next() {
  if (left_.size == 0) return {};
  const size_t wanted = reader_.can_seek() ? std::min<uint64_t>(left_.size, size_t{256} << 10U) : 1;
  const std::string_view piece = reader_.view(left_.offset, wanted).substr(0, left_.size);
  left_ = {left_.offset + piece.size(), left_.size - piece.size()};
  return piece;
}

}  // namespace envmatrix::scan
