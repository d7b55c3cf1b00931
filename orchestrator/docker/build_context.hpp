#pragma once

#include <memory>
#include <string>
#include <vector>

#include "util/tar_writer.hpp"

namespace re2 {
class RE2;
}

namespace envmatrix::docker {

// The patterns of a .dockerignore file, which the client has to apply.
class DockerIgnore {
 public:
  explicit DockerIgnore(std::string_view text);

  // `path` is relative to the context. The last pattern that matches it or a folder above it
  // decides.
  bool ignores(const std::string& path) const;

  // Whether a later pattern may bring back something below an ignored folder.
  bool has_exceptions() const;

 private:
  struct Pattern {
    std::shared_ptr<const re2::RE2> expression;
    bool exception;
  };
  std::vector<Pattern> patterns_;
};

// The name under which `build_context` holds the Dockerfile, wherever that lay.
inline const std::string dockerfile_in_context = ".envmatrix.Dockerfile";

TarContents build_context(const fs::path& folder, const fs::path& dockerfile);

}  // namespace envmatrix::docker
