#pragma once

#include <ctime>

#include "docker/engine.hpp"

namespace envmatrix::docker {

// Something in the engine that envmatrix made.
struct Made {
  std::string kind;  // "container", "volume" or "image"
  std::string name;
};

// The containers, volumes and temporary images of runs on this host that have died. With
// `strangers`, also stopped ones made before then by runs whose life cannot be told.
std::vector<Made> leftovers(Engine& engine, std::time_t strangers = 0);

// The images made before then that envmatrix built, newest first, or copied here.
std::vector<Made> built_images(Engine& engine, std::time_t before);

// False if the engine refuses, as it does for an image that something else uses.
bool remove_made(Engine& engine, const Made& made);

}  // namespace envmatrix::docker
