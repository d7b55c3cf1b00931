#include "docker/gpu_support.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include <cerrno>

#include "util/files.hpp"
#include "util/json.hpp"

namespace envmatrix::docker {
namespace {

// Null where a proxy in front of the engine withholds it.
Json system_info(Engine& engine) {
  try {
    return parse_json(engine.call({"GET", "/info"}));
  } catch (const EngineRefusal&) {
    return {};
  }
}

// Only then do this machine's files speak for it. Any other may be in a VM, or have its own PATH.
bool is_this_machines_engine(const Endpoint& endpoint, const Json& info) {
  utsname system = {};
  uname(&system);
  return !endpoint.unix_socket.empty() && text_at(info, "Name") == system.nodename &&
         (endpoint.unix_socket.ends_with("/run/docker.sock") ||
          text_at(info, "DockerRootDir") == "/var/lib/docker");
}

// As root, libcuda makes the device's file whether or not a driver is behind it.
bool has_driver(const std::string& device) {
  const FileDescriptor opened(open(device.c_str(), O_RDONLY | O_CLOEXEC));
  return opened.get() >= 0 || errno == EACCES || errno == EPERM;
}

// The engine's API does not tell whether it found NVIDIA's hook.
bool machine_shows_gpu_support(const Json& info) {
  const Strings devices = {"/dev/nvidiactl", "/dev/dxg", "/dev/nvmap"};
  const Strings hooks = {"nvidia-container-runtime-hook", "nvidia-cdi-hook"};
  const auto holds_specs = [](const std::string& folder) {
    std::error_code ignored;
    return is_there(folder) && !fs::is_empty(folder, ignored);
  };
  return is_there("/proc/driver/nvidia") || std::ranges::any_of(devices, has_driver) ||
         std::ranges::any_of(hooks,
                             [](const auto& hook) { return find_program(hook).has_value(); }) ||
         std::ranges::any_of(texts_at(info, "CDISpecDirs"), holds_specs);
}

}  // namespace

std::vector<GpuRequest::Kind> possible_gpu_requests(Engine& engine) {
  using enum GpuRequest::Kind;
  if (engine.info().podman) return {cdi};  // it drops the others silently
  const Json info = system_info(engine);
  const bool has_runtime = member(info, "Runtimes").contains("nvidia");
  if (!has_runtime && is_this_machines_engine(engine.endpoint(), info) &&
      !machine_shows_gpu_support(info))
    return {};
  std::vector<GpuRequest::Kind> kinds = {device};
  // On a Jetson, and with the toolkit's mode = "cdi", the hook refuses to work without it.
  if (has_runtime) kinds.push_back(runtime);
  const bool cdi_is_off = member(info, "CDISpecDirs") == Json::array();
  if (engine.info().api >= Version(1, 44) && !cdi_is_off) kinds.push_back(cdi);
  return kinds;
}

}  // namespace envmatrix::docker
