#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "docker/endpoint.hpp"
#include "docker/ssh.hpp"
#include "model/version.hpp"
#include "util/http.hpp"
#include "util/liveness.hpp"

namespace envmatrix::docker {

class EngineRefusal : public HttpRefusal {
 public:
  using HttpRefusal::HttpRefusal;
};

struct EngineRequest {
  std::string method;
  std::string path;
  QueryParameters query = {};
  std::string json = {};
  ByteSource* tar = nullptr;
  Strings headers = {};
  std::optional<std::chrono::milliseconds> timeout = std::chrono::minutes(5);
  OnInterrupt on_interrupt = OnInterrupt::stop;
  std::function<void()> while_waiting = {};  // may throw an EngineRefusal
};

struct EngineInfo {
  std::string host;
  Version api;  // as negotiated
  bool podman = false;
};

// A Docker Engine, or Podman's service. It is first reached when it is first needed, and any
// thread may use it. Everything throws InfrastructureError, with the fix, if there is none.
class Engine {
 public:
  explicit Engine(std::function<Endpoint()> find = find_endpoint);

  const EngineInfo& info();
  const Endpoint& endpoint();

  // Whether it answers now. One that has failed to, with some patience, is not asked again.
  bool answers();

  // Throws EngineRefusal for a status of 400 or more.
  std::unique_ptr<HttpResponse> open(const EngineRequest& request);
  std::string call(const EngineRequest& request) { return open(request)->read_all(); }

  // For destructors: outlasts Ctrl-C, and gives up quietly.
  void clean_up(EngineRequest request) noexcept;

  const std::string& run_id() const { return run_id_; }

 private:
  std::unique_ptr<HttpResponse> send(const EngineRequest& request, const std::string& prefix);
  void connect();

  std::mutex mutex_;
  std::function<Endpoint()> find_;
  Endpoint endpoint_;
  std::unique_ptr<SshTunnels> tunnels_;
  std::atomic<bool> gone_ = false;
  std::optional<EngineInfo> info_;
  std::exception_ptr failure_;
  std::string run_id_;
};

}  // namespace envmatrix::docker
