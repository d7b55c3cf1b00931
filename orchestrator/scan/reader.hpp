#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "model/binary.hpp"
#include "util/byte_source.hpp"
#include "util/files.hpp"

namespace envmatrix::scan {

// The bytes of one file, whether it can seek or only stream.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  virtual uint64_t size() const = 0;
  virtual bool can_seek() const = 0;

  // Bytes from `offset` on, valid until the next call: at least `length` of them, unless the file
  // ends first. A stream cannot go back before the last offset asked for.
  virtual std::string_view view(uint64_t offset, size_t length) = 0;

  // Asks a stream to hold on to a range as it passes.
  virtual void keep(ByteRange range) = 0;

  // A range that was kept, or any range of a file. Short if it is not all to be had.
  virtual std::string fetch(ByteRange range) = 0;
};

class FileReader : public Reader {
 public:
  explicit FileReader(const InputFile& file) : file_(file) {}
  uint64_t size() const override { return file_.size(); }
  bool can_seek() const override { return true; }
  std::string_view view(uint64_t offset, size_t length) override;
  void keep(ByteRange /*range*/) override {}
  std::string fetch(ByteRange range) override { return file_.read_at(range.offset, range.size); }

 private:
  const InputFile& file_;
  std::string buffer_;
  ByteRange buffered_;
};

// Throws MalformedData if the source ends before `size`.
class StreamReader : public Reader {
 public:
  StreamReader(ByteSource& source, uint64_t size) : source_(source), size_(size) {}
  uint64_t size() const override { return size_; }
  bool can_seek() const override { return false; }
  std::string_view view(uint64_t offset, size_t length) override;

  // The range must not start before the last offset asked for.
  void keep(ByteRange range) override;
  std::string fetch(ByteRange range) override;

 private:
  struct Kept {
    ByteRange range;
    std::string bytes;
  };

  void pull();
  void copy_kept(uint64_t offset, std::string_view bytes);

  ByteSource& source_;
  uint64_t size_;
  std::string_view piece_;  // what is left of the source's last piece
  uint64_t piece_offset_ = 0;
  std::string carry_;  // the bytes just before it, for a view that spans pieces
  std::vector<Kept> kept_;
};

// A range of a reader as a stream: a member of an archive, or a whole file.
class ReaderSource : public ByteSource {
 public:
  ReaderSource(Reader& reader, ByteRange range) : reader_(reader), left_(range) {}
  std::string_view next() override;

 private:
  Reader& reader_;
  ByteRange left_;
};

}  // namespace envmatrix::scan
