#pragma once

#include <optional>
#include <string>

namespace envmatrix::docker {

struct Credentials {
  std::string username;
  std::string password;
  std::string identity_token = {};
};

// From the registry's credential helper, the default store or config.json, as `docker login` left
// them. Docker Hub is "docker.io".
std::optional<Credentials> find_credentials(const std::string& registry);

// The name under which the engine and the CLI know a registry.
std::string credentials_key(const std::string& registry);

}  // namespace envmatrix::docker
