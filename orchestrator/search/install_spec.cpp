#include "search/install_spec.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/catalog.hpp"
#include "facts/toolkits.hpp"

namespace envmatrix {
namespace {

std::string torchvision_of(const Build& torch) {
  for (const Build& other : catalog_builds()) {
    if (other.framework == "torch" && other.version == torch.version &&
        other.requirements.size() > 1)
      return other.requirements.back();
  }
  return "torchvision";
}

// NVIDIA's images refuse a driver that is older than their toolkit, save for a few named branches.
bool starts_on(const Version& cuda, const Target& target) {
  std::optional<Version> driver = target.driver;
  const Generation* generation = generation_of(target.gpu->capability);
  if (!driver && generation != nullptr && generation->last_branch)
    driver = Version(*generation->last_branch, 0);
  if (!driver || *driver > toolkits().back().linux_driver) return true;
  const Toolkit* supported = toolkit_of_driver(*driver);
  return supported != nullptr && supported->cuda >= cuda;
}

bool provides_cuda(const OfficialImage& image, const ShelvedBuild& build,
                   const std::vector<Target>& targets) {
  const Version& cuda = *build.cuda();
  if (!image.framework.empty() || image.cuda->major() != cuda.major() || *image.cuda < cuda)
    return false;
  const Toolkit* toolkit = toolkit_of(*image.cuda);
  // A build that names only its major version compiles with the image's toolkit.
  const bool knows_gpus =
      cuda.size() > 1 || std::ranges::all_of(targets, [&](const Target& target) {
        return toolkit != nullptr && target.gpu->capability <= toolkit->newest;
      });
  const bool has_libraries =
      std::ranges::none_of(build.stack().missing, [&](const MissingLibrary& missing) {
        return missing.soname.starts_with("libcudnn.so.")
                   ? missing.soname != fmt::format("libcudnn.so.{}", *image.cudnn_major)
                   : missing.soname.starts_with("libnvrtc.so.") && cuda.major() == 11 &&
                         *image.cuda < Version(11, 2);
      });
  return knows_gpus && has_libraries;
}

}  // namespace

std::string Offer::command() const {
  Strings commands;
  const auto add = [&](std::string command, const Strings& words) {
    for (const std::string& word : words) command += " " + shell_word(word);
    commands.push_back(std::move(command));
  };
  Strings words = conda;
  for (const std::string& channel : channels) append(words, {"-c", channel});
  if (!conda.empty()) add("conda install", words);
  words = pip;
  if (!index.empty()) append(words, {"--extra-index-url", index});
  if (!pip.empty()) add("pip install", words);
  return join(commands, " && ");
}

Offer offer_of(const ShelvedBuild& shelved, const std::optional<Version>& python, Vision vision) {
  const Build& build = shelved.build();
  Offer offer = {build.python.empty() && !build.pythons.empty() ? build.pythons.back()
                                                                : build.python};
  if (python && has(build.pythons, python->major_minor().text()))
    offer.python = python->major_minor().text();
  const bool with_vision =
      vision == Vision::also && build.framework == "torch" && build.requirements.size() == 1;
  if (build.channel == Channel::conda) {
    // The channel took its CUDA libraries from NVIDIA's from 1.13 on.
    const bool from_nvidia = build.release() >= Version(1, 13);
    offer.conda = {"pytorch=" + build.version,
                   (from_nvidia ? "pytorch-cuda=" : "cudatoolkit=") + build.cuda->text()};
    if (with_vision) offer.conda.emplace_back("torchvision");
    offer.channels = {"pytorch", from_nvidia ? "nvidia" : "conda-forge"};
    return offer;
  }
  offer.pip = build.requirements;
  std::string tag;
  if (build.channel == Channel::index && build.framework == "torch") {
    tag = offer.pip[0].substr(offer.pip[0].find('+'));
    offer.index = "https://download.pytorch.org/whl/" + tag.substr(1);
  }
  if (with_vision) {
    const std::string torchvision = torchvision_of(build);
    offer.pip.push_back(contains(torchvision, "==") ? torchvision + tag : torchvision);
  }
  return offer;
}

const OfficialImage* image_for(const ShelvedBuild& shelved, const std::vector<Target>& targets,
                               Compiler compiler) {
  const Build& build = shelved.build();
  if (!shelved.cuda()) return nullptr;
  const OfficialImage* base = nullptr;
  for (const OfficialImage& image : official_images()) {
    const auto starts = [&](const Target& target) {
      return starts_on(image.cuda.value_or(*shelved.cuda()), target);
    };
    if (image.has_nvcc != (compiler == Compiler::needed) || !std::ranges::all_of(targets, starts))
      continue;
    const bool same_build = image.framework == build.framework &&
                            Version(image.version) == build.release() &&
                            (!image.cuda || image.cuda == shelved.cuda());
    if (same_build) return &image;
    // The oldest asks least of the driver.
    const bool wanted = compiler == Compiler::needed || shelved.needs_system_cuda();
    if (base == nullptr && wanted && provides_cuda(image, shelved, targets)) base = &image;
  }
  return base;
}

bool is_on_offer(const ShelvedBuild& shelved, const Shelf& shelf) {
  const Build& build = shelved.build();
  if (build.origin == Origin::read) return true;
  if (build.framework != "torch" || build.channel == Channel::withdrawn) return false;
  return std::ranges::none_of(shelf, [&](const auto& other) {
    const Build& same = other->build();
    return same.version == build.version && other->cuda() == build.cuda &&
           same.channel < build.channel;
  });
}

}  // namespace envmatrix
