#include "runners/image_identity.hpp"

#include "docker/registry.hpp"
#include "scan/tar.hpp"
#include "util/json.hpp"

namespace envmatrix::runners {

bool is_in_registry(const docker::ImageSource& image) {
  if (image.pinned.empty() || !image.pinned_is_unproven) return !image.pinned.empty();
  const specs::ImageReference reference = specs::parse_reference(image.pinned).value();
  try {
    docker::Registry(reference).manifest(reference.version);
    return true;
  } catch (const InfrastructureError&) {
    return false;
  }
}

std::string config_digest(const docker::ImageSource& image) {
  if (!image.pinned_is_unproven) return image.id;
  std::string digest = image.id;
  scan::read_tar(*docker::save_image(docker::find_holder(image)),
                 [&](const scan::TarEntry& entry, ByteSource& content) {
                   if (entry.path != "/manifest.json") return;
                   for (const Json& saved : parse_json(content.read_all()))
                     digest = "sha256:" + fs::path(text_at(saved, "Config")).stem().string();
                 });
  return digest;
}

}  // namespace envmatrix::runners
