#pragma once

#include "model/reported_environment.hpp"
#include "search/analyzed_build.hpp"

namespace envmatrix {

// The builds that a paste may be about, each with the extension that the paste describes.
struct PossibleBuilds {
  Shelf builds;  // at least one
  bool first_is_likely = false;
  bool vague = false;  // nothing but their toolkit is known, so only a failure can be told
  std::string assumption = {};
};

PossibleBuilds possible_builds(const Setup& setup);

}  // namespace envmatrix
