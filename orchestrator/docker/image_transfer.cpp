#include "docker/image_transfer.hpp"

#include <re2/re2.h>

#include "docker/event_stream.hpp"
#include "util/digest_source.hpp"
#include "util/display.hpp"

namespace envmatrix::docker {
namespace {

std::string name_of_copy(const ImageSource& image) {
  return copy_repository + ":" + hex_of(image.id).substr(0, 32);
}

std::string load_image(Engine& engine, ByteSource& archive) {
  // Docker says "Loaded image ID: ", and Podman "Loaded image: " or "Loaded image(s): ".
  static const RE2 loaded(R"(Loaded image[^:]*: (\S+))");
  const auto stream = engine.open({.method = "POST",
                                   .path = "/images/load",
                                   .query = {{"quiet", "1"}},
                                   .tar = &archive,
                                   .timeout = std::nullopt});
  std::string name;
  read_events(*stream,
              [&](const EngineEvent& event) { RE2::PartialMatch(event.output, loaded, &name); });
  const std::optional<Image> image = find_image(engine, name);
  if (!image) throw InfrastructureError("the engine took the image, but did not name it");
  return image->id;
}

}  // namespace

std::optional<std::string> held_id(Engine& engine, const ImageSource& image) {
  for (const std::string& name : {image.id, name_of_copy(image), image.pinned}) {
    if (const std::optional<Image> found = find_image(engine, name)) return found->id;
  }
  return std::nullopt;
}

HeldImage find_holder(const ImageSource& image) {
  std::string problem;
  for (Engine* engine : image.engines) {
    try {
      if (const std::optional<std::string> id = held_id(*engine, image)) return {*engine, *id};
    } catch (const InfrastructureError& error) {
      if (problem.empty()) problem = std::string(": ") + error.what();
    }
  }
  throw InfrastructureError("no engine that answers holds the image" + problem);
}

std::unique_ptr<ByteSource> save_image(const HeldImage& image) {
  // By id, so that the archive has no tag that would take the place of one of the other engine's.
  return image.engine.open(
      {.method = "GET", .path = "/images/" + image.id + "/get", .timeout = std::nullopt});
}

std::string copy_image(const ImageSource& image, Engine& to, Activity& activity) {
  try {
    if (!image.pinned.empty()) return pull_image(to, image.pinned, activity).id;
  } catch (const EngineRefusal&) {
    if (image.engines.empty()) throw;
  }
  const std::unique_ptr<ByteSource> archive = save_image(find_holder(image));
  uint64_t bytes = 0;
  TappedSource shown(*archive, [&](std::string_view piece) {
    activity.update(size_in_words(bytes += piece.size()));
  });
  std::string id = load_image(to, shown);
  tag_image(to, id, name_of_copy(image));
  return id;
}

}  // namespace envmatrix::docker
