#pragma once

#include "docker/image_transfer.hpp"

namespace envmatrix::runners {

// Whether its registry is known to hold the image under `pinned`. May ask the registry.
bool is_in_registry(const docker::ImageSource& image);

// The id by which a cluster's node knows the image once it is loaded there by hand. The containerd
// store has another for it, and tells this one only in a saved archive, which is then read through.
std::string config_digest(const docker::ImageSource& image);

}  // namespace envmatrix::runners
