#pragma once

#include <functional>
#include <string>

#include "util/text.hpp"

namespace envmatrix {

// Asks what an axis that follows upstream is to choose from. Both throw InputError if there is no
// such thing, and InfrastructureError if there is no answer.
struct Upstream {
  std::function<Strings(const std::string& repository)> tags = {};
  // Those with a wheel for this Python. An empty index is pip's own.
  std::function<Strings(const std::string& package, const std::string& python,
                        const std::string& index)>
      releases = {};
};

}  // namespace envmatrix
