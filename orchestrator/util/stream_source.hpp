#pragma once

#include <string>

#include "util/files.hpp"

namespace envmatrix {

// A file or a pipe, in large pieces; standard input for an empty path. Throws InputError.
class StreamSource : public ByteSource {
 public:
  explicit StreamSource(const std::string& path);

  std::string_view next() override;

 private:
  std::string name_;
  FileDescriptor file_;
  std::string buffer_;
  bool ended_ = false;  // asked again, a terminal would wait for a second Ctrl-D
};

}  // namespace envmatrix
