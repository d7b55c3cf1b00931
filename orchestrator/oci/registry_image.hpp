#pragma once

#include "cache/context.hpp"
#include "oci/oci_image.hpp"
#include "specs/image_reference.hpp"

namespace envmatrix {

// Streams the layers that are not cached, with no engine, and keeps nothing but their inventories.
// Throws NoEnvironment.
ScannedInput read_registry_image(SourceContext& context, const ImageReference& reference,
                                 const std::string& platform);

}  // namespace envmatrix
