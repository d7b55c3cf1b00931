#include "explain/reproduction.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "facts/gpu_names.hpp"
#include "matrix/yaml_text.hpp"
#include "search/install_spec.hpp"
#include "search/remedies.hpp"
#include "util/error.hpp"

namespace envmatrix {
namespace {

constexpr size_t most_alternatives = 3;

std::string environment_lines(const ShelvedBuild& build, const Setup& setup,
                              const std::vector<Target>& targets) {
  const Offer offer = offer_of(build, setup.python);
  const OfficialImage* image =
      build.needs_system_cuda() ? image_for(build, targets, Compiler::not_needed) : nullptr;
  std::string text;
  if (image != nullptr) text += fmt::format("    image: {}\n", yaml_text(image->reference));
  if (image != nullptr && !image->framework.empty()) return text;
  if (!offer.python.empty()) text += fmt::format("    python: {}\n", yaml_text(offer.python));
  if (!offer.pip.empty()) text += fmt::format("    pip: {}\n", yaml_list(offer.pip));
  if (!offer.index.empty()) text += fmt::format("    extra-index: {}\n", yaml_text(offer.index));
  if (!offer.conda.empty())
    text += fmt::format("    conda: {}\n    channels: {}\n", yaml_list(offer.conda),
                        yaml_list(offer.channels));
  return text;
}

// The catalog's build of the very release that the paste names, if it has one.
std::shared_ptr<const ShelvedBuild> pasted_build(const Explanation& explanation) {
  const Setup& setup = explanation.setup;
  const std::optional<Version> release = Version::parse_start(setup.framework.version);
  const std::optional<Version>& cuda = explanation.report.cells.front().cuda;
  std::shared_ptr<const ShelvedBuild> best;
  const auto misfit = [&](const Build& build) {
    return std::pair(contains(build.version, "dev") != contains(setup.framework.version, "dev"),
                     (build.channel == Channel::conda) != setup.framework.from_conda);
  };
  for (const auto& build : shelf_of(setup.framework.name)) {
    if (!release || !build->build().release().starts_with(*release) || build->cuda() != cuda)
      continue;
    if (!best || misfit(build->build()) < misfit(best->build()) ||
        (misfit(build->build()) == misfit(best->build()) &&
         build->build().release() > best->build().release()))
      best = build;
  }
  return best;
}

}  // namespace

std::string reproducing_matrix(const Explanation& explanation) {
  const Setup& setup = explanation.setup;
  const PastedFramework& framework = setup.framework;
  if (framework.name.empty())
    throw InputError(
        "the paste names no framework, so there is no setup to reproduce. Add the output of `pip "
        "list`");
  std::vector<Target> targets;
  Strings gpus;
  for (const CellResult& cell : explanation.report.cells) {
    const Target& target = cell.target;
    if (target.gpu) targets.push_back(target);
    // A name that several chips were sold under would be refused.
    const std::string name = !target.gpu               ? "local"
                             : is_name_of(*target.gpu) ? target.gpu->name
                                                       : target.gpu->capability.sm();
    add_once(gpus, target.driver ? name + "@" + target.driver->text() : name);
  }

  Strings labels;
  std::string includes;
  std::string environments;
  const auto add = [&](const std::string& label, const std::string& version,
                       const std::optional<Version>& cuda, const std::string& lines) {
    labels.push_back(label);
    includes += fmt::format("    - {{build: {}, {}: {}{}}}\n", label, framework.name,
                            yaml_text(version), cuda ? ", cuda: " + yaml_text(cuda->text()) : "");
    environments += fmt::format("  - when: {{build: {}}}\n{}", label, lines);
  };
  const auto own = pasted_build(explanation);
  if (own) {
    add("pasted", own->build().version, own->cuda(), environment_lines(*own, setup, {}));
  } else if (!setup.image.empty()) {
    add("pasted", framework.version, std::nullopt,
        fmt::format("    image: {}\n", yaml_text(setup.image)));
  } else if (!framework.version.empty()) {
    add("pasted", framework.version, framework.cuda,
        fmt::format("    # The catalog lacks this build. Add the `index` that it came from.\n{}    "
                    "pip: {}\n",
                    setup.python ? "    python: " + yaml_text(setup.python->text()) + "\n" : "",
                    yaml_list({framework.name + "==" + framework.version})));
  }
  Shelf others = targets.empty() ? Shelf() : nearest_working(setup, targets);
  if (others.empty() && !targets.empty()) {
    for (Target& target : targets) {
      add_once(gpus, target.gpu->capability.sm());
      target.driver.reset();
    }
    others = nearest_working(setup, targets);
  }
  std::erase(others, own);
  // One that was read is the surest, however far down it stands.
  const auto read = std::ranges::find_if(
      others, [](const auto& build) { return build->build().origin == Origin::read; });
  if (read != others.end() && read - others.begin() >= static_cast<ptrdiff_t>(most_alternatives))
    others[most_alternatives - 1] = *read;
  for (size_t i = 0; i < std::min(others.size(), most_alternatives); ++i)
    add(fmt::format("nearest-{}", i + 1), others[i]->build().version, others[i]->cuda(),
        environment_lines(*others[i], setup, targets));
  if (labels.empty())
    throw InputError(
        "the paste names neither a version nor a GPU, so there is no setup to reproduce");
  return fmt::format(
      "# The pasted setup beside the nearest builds that work on its GPUs. `envmatrix run` takes "
      "this file.\n"
      "name: explained\n\nmatrix:\n  build: [{}]\n  gpu: {}\n  include:\n{}\nenvironments:\n{}",
      join(labels, ", "), yaml_list(gpus), includes, environments);
}

}  // namespace envmatrix
