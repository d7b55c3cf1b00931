#pragma once

#include <functional>
#include <string>

#include "model/inventory.hpp"

namespace envmatrix::oci {

// Something that was read, and the digest that names it.
struct ScannedInput {
  Inventory inventory;
  std::string digest = {};
  std::string workdir = {};  // of an image
  std::string pinned = {};   // NAME@DIGEST, of an image that was read from its registry
};

// Where an image's parts lie. Each is asked for by a digest that is well formed, and verified
// there.
struct ImageStore {
  std::function<std::string(const std::string& digest)> manifest;
  std::function<std::string(const std::string& digest)> config;
  std::function<FileTree(const std::string& digest)> layer;  // called from several threads
};

// From a manifest or an index of them. `platform` is as "linux/amd64", or empty for the host's or
// else the only one. Throws MalformedData, or NoEnvironment if there is no image for the platform.
ScannedInput read_oci_image(std::string manifest, const ImageStore& store,
                            const std::string& platform);

// An image with no index says its platform in its config alone. Throws NoEnvironment if another
// was asked for. An empty `platform` takes any.
void check_platform(const std::string& config, const std::string& platform);

// From an image's config and its layers, base first. The digest is the config's: the image's id.
ScannedInput assemble_image(const std::string& config, const std::vector<FileTree>& layers);

}  // namespace envmatrix::oci
