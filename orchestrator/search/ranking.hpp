#pragma once

#include <optional>

#include "model/choice.hpp"

namespace envmatrix::search {

struct Contender {
  Candidate candidate;
  Version version = {};
  std::string refusal = {};  // a demand other than the GPUs that it does not meet
};

struct Preference {
  std::optional<Version> near = {};
  bool no_jit = false;
};

// Indices of those that work on every GPU, best first: measured before predicted, native code
// before JIT, then the nearest or the newest. Fills in why each of the others lost.
std::vector<size_t> rank(std::vector<Contender>& contenders, const Preference& preference);

// The winner and its runners-up or, where there is none, the clash and the fewest that cover it.
Choice choose(std::vector<Contender> contenders, const Strings& gpus, const Preference& preference);

}  // namespace envmatrix::search
