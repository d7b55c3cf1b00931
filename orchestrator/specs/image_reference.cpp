#include "specs/image_reference.hpp"

#include <re2/re2.h>

#include "util/text.hpp"

namespace envmatrix::specs {

std::optional<ImageReference> parse_reference(std::string_view text) {
  static const RE2 grammar(
      R"((?:(localhost(?::\d+)?|[\w-]+(?:\.[\w-]+)+(?::\d+)?|[\w-]+:\d+|\[[0-9a-fA-F:]+\](?::\d+)?)/)?)"
      R"(([a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*))"
      R"((?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?)");
  ImageReference reference;
  std::string digest;
  if (!RE2::FullMatch(std::string(text), grammar, &reference.registry, &reference.repository,
                      &reference.version, &digest)) {
    return std::nullopt;
  }
  if (reference.registry.empty() || reference.registry == "index.docker.io")
    reference.registry = "docker.io";
  if (reference.registry == "docker.io" && !contains(reference.repository, "/"))
    reference.repository.insert(0, "library/");
  if (!digest.empty()) reference.version = digest;
  if (reference.version.empty()) reference.version = "latest";
  return reference;
}

}  // namespace envmatrix::specs
