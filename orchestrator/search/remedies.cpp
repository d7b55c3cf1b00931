#include "search/remedies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "facts/gpu_names.hpp"
#include "facts/toolkits.hpp"
#include "search/install_spec.hpp"
#include "search/ranking.hpp"

namespace envmatrix {
namespace {

bool keeps_release(const Setup& setup, const ShelvedBuild& build) {
  const std::optional<Version> own = Version::parse_start(setup.framework.version);
  return own && build.build().release().starts_with(*own);
}

std::string installing(const Setup& setup, const ShelvedBuild& build, const std::string& lead) {
  const Offer offer =
      offer_of(build, setup.python,
               setup.packages.contains("torchvision") ? Vision::also : Vision::as_built);
  Strings remarks;
  if (setup.python && !offer.python.empty() && offer.python != setup.python->text())
    remarks.push_back("with Python " + offer.python);
  if (build.needs_system_cuda()) remarks.emplace_back("with that CUDA on the system");
  if (build.build().origin == Origin::declared) remarks.emplace_back("declared, not read");
  return fmt::format("{} {}{}:\n{}", lead, build.title(),
                     remarks.empty() ? "" : " (" + join(remarks, "; ") + ")", offer.command());
}

const ShelvedBuild* first_read(const Shelf& shelf) {
  const auto found = std::ranges::find_if(
      shelf, [](const auto& build) { return build->build().origin == Origin::read; });
  return found == shelf.end() ? nullptr : found->get();
}

void mend_by_driver(const Setup& setup, const ShelvedBuild& own, Target target, Finding& finding) {
  if (!target.driver) return;
  // Every CUDA from 10 on has code for Turing, so with it only the driver decides.
  if (!target.gpu) target.gpu = parse_gpu("sm_75");
  if (finding.subject.starts_with("CUDA") && own.cuda()) {
    const Generation* generation = generation_of(target.gpu->capability);
    const Version lowest = std::max(lowest_driver(*own.cuda(), target.driver),
                                    generation != nullptr ? generation->first_driver : Version());
    finding.fix = fmt::format("Update the driver to {} or newer.", lowest.text());
  }
  const Shelf others = nearest_working(setup, {target});
  if (finding.subject.starts_with("CUDA") && !others.empty())
    finding.second_fix = installing(setup, *others.front(), "Keep the driver, and install");
}

void mend_by_build(const Setup& setup, const ShelvedBuild& own, const Target& target,
                   Finding& finding) {
  if (!target.gpu && finding.cause != Cause::cpu_only_build) return;
  if (!target.gpu) {
    finding.second_fix = fmt::format(
        "To be given the command, name the GPU:\nenvmatrix pick --framework {} --gpu local",
        setup.framework.name);
    return;
  }
  // A build that the error has just disproved is no mend, whatever is predicted of it.
  const auto working = [&](const Target& on) {
    Shelf shelf = nearest_working(setup, {on});
    std::erase_if(shelf, [&](const auto& build) {
      const bool same = keeps_release(setup, *build) && build->cuda() == own.cuda();
      const bool no_newer = finding.cause == Cause::toolkit_too_old && build->cuda() <= own.cuda();
      // On Windows, PyPI has only torch's builds for the CPU.
      return same || no_newer ||
             (setup.windows && build->build().framework == "torch" &&
              build->build().channel == Channel::pypi);
    });
    return shelf;
  };
  Shelf others = working(target);
  std::string lead = "Install";
  if (others.empty() && target.driver) {
    others = working({target.gpu});
    if (others.empty()) return;
    const ShelvedBuild& best =
        first_read(others) != nullptr ? *first_read(others) : *others.front();
    lead = fmt::format("Update the driver to {} or newer, and install",
                       best.judge({target.gpu}).drivers.value_or(DriverRange()).lowest.text());
  }
  if (others.empty()) return;
  const ShelvedBuild& nearest = *others.front();
  const ShelvedBuild& surest = first_read(others) != nullptr ? *first_read(others) : nearest;
  finding.fix = installing(setup, surest, lead);
  if (&nearest != &surest)
    finding.second_fix =
        installing(setup, nearest,
                   keeps_release(setup, nearest) ? "Keep the release, as" : "Stay nearer, with");
}

}  // namespace

Shelf nearest_working(const Setup& setup, const std::vector<Target>& targets) {
  const Shelf& shelf = shelf_of(setup.framework.name);
  Shelf offered;
  std::vector<Contender> contenders;
  for (const auto& build : shelf) {
    const bool for_windows = setup.windows && build->build().channel == Channel::index;
    if (!for_windows && !is_on_offer(*build, shelf)) continue;
    offered.push_back(build);
    Contender& contender = contenders.emplace_back(Candidate(), build->build().release());
    for (const Target& target : targets) contender.candidate.cells.push_back(build->judge(target));
  }
  std::vector<size_t> ranked = rank(contenders, {Version::parse_start(setup.framework.version)});
  // A mend should need no mending, nor another Python.
  std::ranges::stable_sort(ranked, {}, [&](size_t i) {
    const std::vector<CellResult>& cells = contenders[i].candidate.cells;
    return std::pair(std::ranges::count(cells, Verdict::warn, &CellResult::verdict) > 0,
                     setup.python && !has(offered[i]->build().pythons, setup.python->text()));
  });
  Shelf working;
  for (const size_t i : ranked) working.push_back(offered[i]);
  return working;
}

void add_remedies(const Setup& setup, const ShelvedBuild& own, const Target& target,
                  Finding& finding) {
  using enum Cause;
  const std::string& framework = setup.framework.name;
  if (framework.empty()) return;
  if (finding.cause == driver_too_old) mend_by_driver(setup, own, target, finding);
  const bool of_framework = finding.subject.starts_with("CUDA") ||
                            finding.subject.starts_with("nvidia/") ||
                            contains(finding.subject, framework);
  if (of_framework && has(std::vector{gpu_too_new, gpu_too_old, cpu_only_build, toolkit_too_old,
                                      jit_slow, ptx_too_new},
                          finding.cause))
    mend_by_build(setup, own, target, finding);
}

}  // namespace envmatrix
