#pragma once

#include <cstdint>
#include <string>

#include "model/remedy.hpp"
#include "util/text.hpp"

namespace envmatrix {

// One line of `envmatrix doctor`.
struct Diagnosis {
  enum class State : uint8_t {
    ok,
    absent,  // envmatrix works without it, but can do less
    broken,
  };

  std::string name;
  State state;
  std::string detail;
  Remedy fix = {};
};

const Strings& all_names(Diagnosis::State);

}  // namespace envmatrix
