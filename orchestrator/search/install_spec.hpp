#pragma once

#include <optional>

#include "search/analyzed_build.hpp"

namespace envmatrix {

// How to get a build.
struct Offer {
  std::string python = {};
  Strings pip = {};
  std::string index = {};
  Strings conda = {};
  Strings channels = {};

  // The one command that installs it.
  std::string command() const;
};

// `python` is taken if the build has it. With Vision::also, the matching torchvision comes along.
enum class Vision : uint8_t { as_built, also };
Offer offer_of(const ShelvedBuild& build, const std::optional<Version>& python,
               Vision vision = Vision::as_built);

enum class Compiler : uint8_t { not_needed, needed };
// An official image that holds the build, or else the CUDA that it needs, and that starts on these
// drivers. Null if there is none.
const OfficialImage* image_for(const ShelvedBuild& build, const std::vector<Target>& targets,
                               Compiler compiler);

// Whether it can still be installed, and is not the same as one that was read.
bool is_on_offer(const ShelvedBuild& build, const Shelf& shelf);

}  // namespace envmatrix
