#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "util/files.hpp"
#include "util/http.hpp"

namespace envmatrix::docker {

// The command that reaches the engine at ssh://[user@]host[:port][/socket], as the docker CLI's
// does. `config` is a file for `ssh -F`, or empty. Throws InfrastructureError for a bad address.
Strings ssh_command(const std::string& address, const std::string& config);

// Writes a program named ssh that runs the real one with this file, for the docker CLI, which has
// no option for it.
void write_ssh_wrapper(const fs::path& folder, const std::string& config);

// Connections through that command. They are used again, since each costs a log-in.
class SshTunnels {
 public:
  explicit SshTunnels(Strings command);
  ~SshTunnels();
  SshTunnels(const SshTunnels&) = delete;
  SshTunnels& operator=(const SshTunnels&) = delete;

  std::shared_ptr<Tunnel> take();

 private:
  struct Connection;
  class Lease;

  Strings command_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace envmatrix::docker
