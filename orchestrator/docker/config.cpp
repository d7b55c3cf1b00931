#include "docker/config.hpp"

#include "util/error.hpp"
#include "util/text.hpp"

namespace envmatrix::docker {

fs::path config_folder() {
  if (const auto folder = environment_variable("DOCKER_CONFIG")) return *folder;
  return fs::path(environment_variable("HOME").value_or("/")) / ".docker";
}

Json read_config() {
  const fs::path path = config_folder() / "config.json";
  if (!is_there(path)) return {};
  const std::string text = read_file(path);
  Json config = parse_json(text);
  if (!config.is_object() && !trim(text).empty())
    throw InfrastructureError(path.string() + " is not valid JSON");
  return config;
}

}  // namespace envmatrix::docker
