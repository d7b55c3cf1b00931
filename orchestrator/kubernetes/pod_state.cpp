#include "kubernetes/pod_state.hpp"

#include "util/json.hpp"
#include "util/text.hpp"

namespace envmatrix::kubernetes {
namespace {

using Phase = PodState::Phase;

std::string words_of(const Json& status) {
  const std::string message = text_at(status, "message");
  return text_at(status, "reason") + (message.empty() ? "" : ": " + message);
}

const Json& condition(const Json& status, const std::string& type) {
  for (const Json& one : member(status, "conditions")) {
    if (text_at(one, "type") == type) return one;
  }
  return member(status, "");
}

// False if it is an init container that has done its work.
bool read_container(const Json& container, PodState& state) {
  const Json& ended = member(member(container, "state"), "terminated");
  const Json& waiting = member(member(container, "state"), "waiting");
  const std::string reason = text_at(ended.is_object() ? ended : waiting, "reason");
  state.image_id = text_at(container, "imageID");
  state.exit_code = number_at<int>(ended, "exitCode");
  if (has(Strings{"StartError", "ContainerCannotRun", "RunContainerError"}, reason)) {
    state.phase = Phase::refused;
  } else if (ended.is_object()) {
    if (state.in_init && state.exit_code == 0) return false;
    state.phase = Phase::ended;
    state.out_of_memory = reason == "OOMKilled";
  } else if (contains(reason, "Image") || reason == "RegistryUnavailable") {
    state.phase = Phase::unpullable;
  } else if (!state.in_init && member(container, "state").contains("running")) {
    state.phase = Phase::running;
  }
  if (!has(Strings{"", "ContainerCreating", "PodInitializing"}, reason))
    state.reason = words_of(ended.is_object() ? ended : waiting);
  return true;
}

}  // namespace

PodState pod_state(const std::string& pods) {
  const Json items = member(parse_json(pods), "items");
  if (!items.is_array() || items.empty()) return {};
  const Json& metadata = member(items.front(), "metadata");
  const Json& status = member(items.front(), "status");
  PodState state = {Phase::starting, text_at(metadata, "name")};
  const bool succeeded = text_at(status, "phase") == "Succeeded";
  const Json& disruption = condition(status, "DisruptionTarget");
  const Json& scheduled = condition(status, "PodScheduled");
  // A reason on the pod itself is the node's: Evicted, Terminated, UnexpectedAdmissionError.
  if (!succeeded && (text_at(disruption, "status") == "True" || status.contains("reason") ||
                     metadata.contains("deletionTimestamp"))) {
    state.phase = Phase::evicted;
    state.reason = words_of(status.contains("reason") ? status : disruption);
  } else if (text_at(scheduled, "status") != "True") {
    state.phase = Phase::unscheduled;
    state.reason = words_of(scheduled);
  } else {
    for (const char* key : {"initContainerStatuses", "containerStatuses"}) {
      state.in_init = key[0] == 'i';
      const Json& containers = member(status, key);
      // A mesh or an agent may have added containers of its own.
      const auto ours = std::ranges::find_if(containers, [](const Json& container) {
        return text_at(container, "name").starts_with("envmatrix");
      });
      if (ours != containers.end() && read_container(*ours, state)) break;
    }
  }
  return state;
}

std::string last_warning(const std::string& events) {
  const Json items = member(parse_json(events), "items");
  const auto when = [](const Json& event) {
    const std::string time = std::max({text_at(event, "lastTimestamp"), text_at(event, "eventTime"),
                                       text_at(member(event, "series"), "lastObservedTime")});
    // Times have whole seconds, and an event's name ends in the nanoseconds of its first time.
    return std::pair(time.substr(0, 19), text_at(member(event, "metadata"), "name"));
  };
  const auto last = std::ranges::max_element(items, {}, when);
  return last != items.end() && text_at(*last, "type") == "Warning" ? words_of(*last) : "";
}

}  // namespace envmatrix::kubernetes
