#pragma once

#include "cache/context.hpp"
#include "docker/build.hpp"

namespace envmatrix {

// These throw NoEnvironment where the image does not exist or does not build.

// The engine's copy, or pulled.
Image obtain_image(SourceContext& context, const std::string& name);

Image build_from_dockerfile(SourceContext& context, const DockerfileBuild& build);

// The image of a finished build. Tells a fault of the environment from an infrastructure failure.
Image image_of(const BuildOutcome& outcome, const std::string& subject);

// Read by `export`, which is three times faster than `save`, and cached by the image's id.
Inventory image_inventory(SourceContext& context, const Image& image, const std::string& name);

}  // namespace envmatrix
