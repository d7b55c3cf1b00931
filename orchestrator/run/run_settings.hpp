#pragma once

#include <cstdint>
#include <string>

#include "cache/context.hpp"

namespace envmatrix::run {

enum class Mode : uint8_t { automatic, predict, container };

struct RunSettings {
  Mode mode = Mode::automatic;
  size_t jobs = 2;
  int retries = 0;  // of a measured cell that fails
  bool require_measured = false;
  fs::path cache_folder = {};
  cache::Pull pull = cache::Pull::if_missing;
  std::string base_image = {};
  cache::Catalog catalog = cache::Catalog::use;
};

}  // namespace envmatrix::run
