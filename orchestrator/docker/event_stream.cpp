#include "docker/event_stream.hpp"

#include "docker/engine.hpp"
#include "util/json.hpp"
#include "util/lines.hpp"

namespace envmatrix::docker {

void read_events(ByteSource& stream, const std::function<void(const EngineEvent&)>& on_event) {
  LineSplitter lines([&](std::string_view line) {
    const Json event = parse_json(line);
    std::string error = text_at(member(event, "errorDetail"), "message");
    if (error.empty()) error = text_at(event, "error");
    if (!error.empty()) throw EngineRefusal(200, error);
    const Json& progress = member(event, "progressDetail");
    on_event({text_at(event, "id"), text_at(event, "status"), text_at(event, "stream"),
              text_at(member(event, "aux"), "ID"), number_at<uint64_t>(progress, "current"),
              number_at<uint64_t>(progress, "total")});
  });
  const auto next = [&] {
    try {
      return stream.next();
    } catch (const EngineRefusal&) {
      throw;
    } catch (const InfrastructureError& error) {
      throw FixableError(std::string("the engine's answer broke off: ") + error.what(),
                         "See whether the engine still runs, and run again");
    }
  };
  for (auto piece = next(); !piece.empty(); piece = next()) lines.feed(piece);
  lines.finish();
}

// A frame: its stream in one byte, three zeros, its length in four big-endian bytes, its payload.
void LogFrames::feed(std::string_view piece) {
  constexpr size_t header_size = 8;
  while (!piece.empty()) {
    if (left_ > 0) {
      const std::string_view payload = piece.substr(0, left_);
      on_bytes_(stream_, payload);
      left_ -= payload.size();
      piece.remove_prefix(payload.size());
      continue;
    }
    const std::string_view part = piece.substr(0, header_size - header_.size());
    header_ += part;
    piece.remove_prefix(part.size());
    if (header_.size() < header_size) return;
    stream_ = header_[0] == 1 ? Stream::output : Stream::errors;
    for (size_t i = 4; i < header_size; ++i)
      left_ = (left_ << 8U) | static_cast<unsigned char>(header_[i]);
    header_.clear();
  }
}

}  // namespace envmatrix::docker
