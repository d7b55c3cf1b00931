#pragma once

#include "cache/context.hpp"
#include "oci/oci_image.hpp"
#include "specs/image_reference.hpp"

namespace envmatrix::oci {

// Streams the layers that are not cached, with no engine, and keeps nothing but their inventories.
// Throws NoEnvironment.
ScannedInput read_registry_image(cache::SourceContext& context,
                                 const specs::ImageReference& reference,
                                 const std::string& platform);

}  // namespace envmatrix::oci
