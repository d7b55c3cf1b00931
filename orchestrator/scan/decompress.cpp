#include "scan/decompress.hpp"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "scan/bytes.hpp"

namespace envmatrix::scan {
namespace {

// Small enough to stay in the processor's cache while it is searched.
constexpr size_t output_size = size_t{256} << 10U;

// A source with its first bytes in view.
class PeekedSource : public ByteSource {
 public:
  explicit PeekedSource(ByteSource& source) : source_(source) {}

  std::string_view peek(size_t length) {
    while (start_.size() < length) {
      const std::string_view piece = source_.next();
      if (piece.empty()) break;
      start_ += piece;
    }
    return start_;
  }

  std::string_view next() override {
    if (!std::exchange(started_, true) && !start_.empty()) return start_;
    return source_.next();
  }

 private:
  ByteSource& source_;
  std::string start_;
  bool started_ = false;
};

class Inflater : public ByteSource {
 public:
  Inflater(std::unique_ptr<ByteSource> source, uint32_t wrapper)
      : source_(std::move(source)), wrapper_(wrapper) {
    isal_inflate_init(&state_);
    state_.crc_flag = wrapper_;
  }

  std::string_view next() override {
    // Most members are opened only to see their first bytes.
    output_.resize(std::clamp(output_.size() * 8, size_t{4096}, output_size));
    for (;;) {
      if (state_.block_state == ISAL_BLOCK_FINISH && !start_next_member()) return {};
      const bool starved = state_.avail_in == 0 && !refill();
      state_.next_out = reinterpret_cast<uint8_t*>(output_.data());
      state_.avail_out = static_cast<uint32_t>(output_.size());
      if (isal_inflate(&state_) != ISAL_DECOMP_OK)
        throw MalformedData("its compressed data is corrupt");
      const size_t produced = output_.size() - state_.avail_out;
      if (produced > 0) return {output_.data(), produced};
      if (starved && state_.block_state != ISAL_BLOCK_FINISH)
        throw MalformedData("it is cut short");
    }
  }

 private:
  bool refill() {
    const std::string_view piece = source_->next();
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(piece.data()));
    state_.avail_in = static_cast<uint32_t>(piece.size());
    return !piece.empty();
  }

  bool start_next_member() {
    if (wrapper_ != ISAL_GZIP || (state_.avail_in == 0 && !refill())) return false;
    if (*state_.next_in != 0x1F) return false;  // padding
    isal_inflate_reset(&state_);
    state_.crc_flag = wrapper_;
    return true;
  }

  std::unique_ptr<ByteSource> source_;
  uint32_t wrapper_;
  inflate_state state_;
  std::string output_;
};

class ZstdReader : public ByteSource {
 public:
  explicit ZstdReader(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  std::string_view next() override {
    for (;;) {
      if (input_.pos == input_.size) {
        const std::string_view piece = source_->next();
        input_ = {piece.data(), piece.size(), 0};
        if (piece.empty() && !inside_frame_) return {};
      }
      ZSTD_outBuffer output = {output_.data(), output_.size(), 0};
      const size_t hint = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(hint) != 0) throw MalformedData("its compressed data is corrupt");
      inside_frame_ = hint != 0;
      if (output.pos > 0) return {output_.data(), output.pos};
      if (input_.size == 0 && inside_frame_) throw MalformedData("it is cut short");
    }
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer input_ = {};
  std::string output_ = std::string(output_size, '\0');
  bool inside_frame_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> inflated(ByteSource& source) {
  return std::make_unique<Inflater>(std::make_unique<PeekedSource>(source), ISAL_DEFLATE);
}

std::unique_ptr<ByteSource> decompressed(ByteSource& source) {
  auto peeked = std::make_unique<PeekedSource>(source);
  // Enough for a gzip header with a file name, which old ISA-L must be given in one piece.
  const std::string_view start = peeked->peek(1024);
  if (start.starts_with("\x1F\x8B"))
    return std::make_unique<Inflater>(std::move(peeked), ISAL_GZIP);
  const bool skippable_frame =
      start.size() > 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "\x2A\x4D\x18";
  if (start.starts_with("\x28\xB5\x2F\xFD") || skippable_frame) {
    return std::make_unique<ZstdReader>(std::move(peeked));
  }
  return peeked;
}

}  // namespace envmatrix::scan
