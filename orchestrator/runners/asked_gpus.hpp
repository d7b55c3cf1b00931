#pragma once

#include <string>
#include <vector>

#include "model/target.hpp"
#include "util/text.hpp"

namespace envmatrix::runners {

struct AskedGpu {
  std::string typed;
  Target target;  // with no GPU for `local` where none is attached
};

// The targets of --gpu and --driver, with one for each attached GPU in place of `local`. Throws
// InputError.
std::vector<AskedGpu> asked_gpus(const Strings& gpus, const std::string& driver);

}  // namespace envmatrix::runners
