#pragma once

#include <cstdint>
#include <string>

namespace envmatrix::kubernetes {

// What a Job's one pod is doing. The Job itself shows nothing of this.
struct PodState {
  enum class Phase : uint8_t {
    absent,
    unscheduled,
    starting,
    unpullable,
    refused,  // the runtime would not start it
    running,
    ended,
    evicted,
  };

  Phase phase = Phase::absent;
  std::string name = {};
  std::string reason = {};  // in the cluster's words
  std::string image_id = {};
  int exit_code = 0;
  bool out_of_memory = false;
  bool in_init = false;  // it was the init container that ended, and badly
};

// From a PodList.
PodState pod_state(const std::string& pods);

// The message of an EventList's last event, if that is a warning.
std::string last_warning(const std::string& events);

}  // namespace envmatrix::kubernetes
