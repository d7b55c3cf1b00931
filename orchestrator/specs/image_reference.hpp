#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace envmatrix::specs {

struct ImageReference {
  std::string registry;    // "docker.io" if none is written
  std::string repository;  // with "library/" where Docker Hub implies it
  std::string version;     // a digest if one is written, else the tag, else "latest"

  std::string name() const { return registry + "/" + repository; }
};

std::optional<ImageReference> parse_reference(std::string_view text);

}  // namespace envmatrix::specs
