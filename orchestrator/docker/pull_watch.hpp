#pragma once

#include <chrono>
#include <map>

#include "docker/engine.hpp"
#include "docker/event_stream.hpp"

namespace envmatrix::docker {

class PullStalled : public EngineRefusal {
 public:
  explicit PullStalled(const std::string& message) : EngineRefusal(504, message) {}
};

// Notices a registry that has stopped sending. An engine waits for one without end, and with the
// containerd store it goes on reporting the same progress, so silence is no sign.
class PullWatch {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds limit{45};

  // A pull waits for the registry from its start, and a build only while it has layers to fetch.
  enum class Start : uint8_t { waiting, idle };

  explicit PullWatch(Start start, Clock::time_point now = Clock::now())
      : before_layers_(start == Start::waiting), last_progress_(now) {}

  void observe(const EngineEvent& event, Clock::time_point now = Clock::now());

  // Throws PullStalled.
  void check(Clock::time_point now = Clock::now()) const;

 private:
  bool waits_for_registry() const;

  bool before_layers_;
  Clock::time_point last_progress_;
  std::map<std::string, std::pair<std::string, uint64_t>> layers_;  // the status and bytes of each
};

}  // namespace envmatrix::docker
