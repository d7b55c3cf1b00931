#include "docker/leftovers.hpp"

#include <re2/re2.h>

#include "docker/image_transfer.hpp"
#include "util/json.hpp"
#include "util/liveness.hpp"

namespace envmatrix::docker {
namespace {

Json labelled(Engine& engine, const std::string& path, const char* all) {
  const std::string filters = dump_json({{"label", Json::array({made_label})}});
  return parse_json(engine.call({"GET", path, {{"all", all}, {"filters", filters}}}));
}

bool is_left_over(const Json& item, std::time_t strangers) {
  // What users start from an image of envmatrix's inherits its label, whose value is no such mark.
  static const RE2 mark_form("[0-9a-f]{8}(-[0-9a-f]{8})?");
  const std::string mark = text_at(member(item, "Labels"), made_label);
  if (!RE2::FullMatch(mark, mark_form)) return false;
  const Life life = life_of(mark);
  const auto created = number_at<std::time_t>(item, "Created");
  return life == Life::dead || (life == Life::unknown && created > 0 && created < strangers &&
                                text_at(item, "State") != "running");
}

}  // namespace

std::vector<Made> leftovers(Engine& engine, std::time_t strangers) {
  std::vector<Made> found;
  const auto add = [&](const Json& items, const char* kind, const char* key) {
    for (const Json& item : items) {
      if (is_left_over(item, strangers)) found.push_back({kind, text_at(item, key)});
    }
  };
  add(labelled(engine, "/containers/json", "1"), "container", "Id");
  add(member(labelled(engine, "/volumes", "0"), "Volumes"), "volume", "Name");
  add(labelled(engine, "/images/json", "0"), "image", "Id");
  return found;
}

std::vector<Made> built_images(Engine& engine, std::time_t before) {
  std::vector<Made> found;
  for (const Json& image : labelled(engine, "/images/json", "0")) {
    if (number_at<std::time_t>(image, "Created") >= before) continue;
    // By its tag only: an untagged image with the label may be a user's, built on one of these.
    for (const std::string& tag : texts_at(image, "RepoTags")) {
      if (starts_with_any(tag, {"envmatrix/env:", "envmatrix/build:"}))
        found.push_back({"image", tag});
    }
  }
  const std::string copies = dump_json({{"reference", Json::array({copy_repository})}});
  for (const Json& image :
       parse_json(engine.call({"GET", "/images/json", {{"filters", copies}}}))) {
    for (const std::string& tag : texts_at(image, "RepoTags")) {
      if (contains(tag, copy_repository + ":") && number_at<std::time_t>(image, "Created") < before)
        found.push_back({"image", tag});
    }
  }
  return found;
}

bool remove_made(Engine& engine, const Made& made) {
  EngineRequest request = {"DELETE", "/" + made.kind + "s/" + made.name};
  if (made.kind == "container") request.query = {{"force", "1"}, {"v", "1"}};
  try {
    engine.call(request);
    return true;
  } catch (const EngineRefusal& refusal) {
    return refusal.status() == 404;
  }
}

}  // namespace envmatrix::docker
