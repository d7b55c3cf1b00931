#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "util/byte_source.hpp"

namespace envmatrix::docker {

// One object of the stream with which the engine answers a pull, an import or a build.
struct EngineEvent {
  std::string id;
  std::string status;
  std::string output;
  std::string image;
  uint64_t current = 0;
  uint64_t total = 0;
};

// Reads the stream to its end. Once it has begun the status is 200 whatever happens, so a failure
// comes as one of its objects: that is thrown as an EngineRefusal.
void read_events(ByteSource& stream, const std::function<void(const EngineEvent&)>& on_event);

// Takes apart the frames of a container's log, which align with neither lines nor pieces.
class LogFrames {
 public:
  enum class Stream : uint8_t { output, errors };
  using Handler = std::function<void(Stream, std::string_view)>;

  explicit LogFrames(Handler on_bytes) : on_bytes_(std::move(on_bytes)) {}
  void feed(std::string_view piece);

 private:
  Handler on_bytes_;
  std::string header_;
  Stream stream_ = Stream::output;
  size_t left_ = 0;
};

}  // namespace envmatrix::docker
