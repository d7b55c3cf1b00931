#include "util/stream_source.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace envmatrix {

StreamSource::StreamSource(const std::string& path)
    : name_(path.empty() ? "standard input" : path),
      file_(path.empty() ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (file_.get() < 0) throw InputError("cannot read " + name_ + ": " + std::strerror(errno));
}

std::string_view StreamSource::next() {
  constexpr int tick_milliseconds = 100;
  buffer_.resize(size_t{1} << 20U);
  size_t filled = 0;
  while (!ended_ && filled < buffer_.size()) {
    throw_if_interrupted();
    pollfd input = {file_.get(), POLLIN, 0};
    if (poll(&input, 1, tick_milliseconds) <= 0) continue;
    const ssize_t count = read(file_.get(), &buffer_[filled], buffer_.size() - filled);
    ended_ = count == 0;
    if (count < 0 && errno != EINTR && errno != EAGAIN)
      throw InputError("cannot read " + name_ + ": " + std::strerror(errno));
    if (count > 0) filled += static_cast<size_t>(count);
  }
  return {buffer_.data(), filled};
}

}  // namespace envmatrix
