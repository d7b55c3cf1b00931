#include "prepare/upstream.hpp"

#include <fmt/core.h>

#include "docker/registry.hpp"
#include "packages/pip.hpp"

namespace envmatrix {
namespace {

Strings list_tags(const std::string& repository) {
  try {
    return Registry(parse_reference(repository).value()).tags();
  } catch (const NotInRegistry&) {
    throw InputError(fmt::format("the registry has no repository {}", repository));
  } catch (const InfrastructureError& problem) {
    throw InfrastructureError(
        fmt::format("cannot list the tags of {}: {}", repository, problem.what()));
  }
}

}  // namespace

Upstream live_upstream() { return {list_tags, list_releases}; }

}  // namespace envmatrix
