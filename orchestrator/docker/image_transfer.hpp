#pragma once

#include "docker/images.hpp"

namespace envmatrix::docker {

// Where an environment's image can be had.
struct ImageSource {
  std::string id;
  std::vector<Engine*> engines = {};  // that may hold it, the one that did first
  std::string pinned = {};            // NAME@DIGEST, if a registry has it
  std::string name = {};              // as the matrix has it, if nothing was added to the image
  fs::path file = {};                 // a .sif
  std::string workdir = {};
  // Podman and the containerd store give a digest also to an image that no registry ever had.
  bool pinned_is_unproven = false;
};

// On the images that were streamed into an engine, by which `clean` knows them.
inline const std::string copy_repository = "envmatrix/copy";

// The id under which this engine holds the image. The containerd store gives a copy another.
std::optional<std::string> held_id(Engine& engine, const ImageSource& image);

struct HeldImage {
  Engine& engine;
  std::string id;
};

// These throw InfrastructureError.

// In the first engine that still answers and holds it.
HeldImage find_holder(const ImageSource& image);

// The archive of `docker save`.
std::unique_ptr<ByteSource> save_image(const HeldImage& image);

// Has the engine pull it by its digest, or else streams it there. Returns its id there.
std::string copy_image(const ImageSource& image, Engine& to, Activity& activity);

}  // namespace envmatrix::docker
