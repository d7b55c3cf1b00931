#pragma once

#include "cache/context.hpp"
#include "docker/build.hpp"

namespace envmatrix::oci {

// These throw NoEnvironment where the image does not exist or does not build.

// The engine's copy, or pulled.
docker::Image obtain_image(cache::SourceContext& context, const std::string& name);

docker::Image build_from_dockerfile(cache::SourceContext& context, const DockerfileBuild& build);

// The image of a finished build. Tells a fault of the environment from an infrastructure failure.
docker::Image image_of(const docker::BuildOutcome& outcome, const std::string& subject);

// Read by `export`, which is three times faster than `save`, and cached by the image's id.
Inventory image_inventory(cache::SourceContext& context, const docker::Image& image,
                          const std::string& name);

}  // namespace envmatrix::oci
