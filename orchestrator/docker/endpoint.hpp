#pragma once

#include <optional>
#include <string>

#include "util/http.hpp"

namespace envmatrix::docker {

struct Endpoint {
  std::string host;  // as DOCKER_HOST would have it
  std::string url;
  std::string unix_socket = {};
  TlsSettings tls = {};
  Strings ssh = {};  // the command that connects to it
  std::string ssh_config = {};
};

// unix://, tcp:// or ssh://. `certificates` is a folder with ca.pem, cert.pem and key.pem; where it
// is empty, DOCKER_TLS_VERIFY and DOCKER_CERT_PATH decide. These throw InfrastructureError.
Endpoint endpoint_of_address(const std::string& address, const std::string& certificates = "",
                             const std::string& ssh_config = "");
Endpoint endpoint_of_context(const std::string& name);
bool is_docker_context(const std::string& name);
// CONTAINER_HOST, or else this user's socket.
Endpoint podman_endpoint();

// As the docker CLI finds it: DOCKER_HOST, DOCKER_CONTEXT, the current context, then the system's
// socket. Where that does not exist, a rootless Docker's or Podman's.
// Throws InfrastructureError.
Endpoint find_endpoint();

}  // namespace envmatrix::docker
