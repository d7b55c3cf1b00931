#include "search/remedies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "facts/gpu_names.hpp"
#include "facts/toolkits.hpp"
#include "search/install_spec.hpp"
#include "search/ranking.hpp"
#include "util/once.hpp"

namespace envmatrix::search {
namespace {

// A fix should need no fixing, nor another Python.
struct Drawbacks {
  bool warns;
  bool other_python;

  auto operator<=>(const Drawbacks&) const = default;
};

struct WorkingBuild {
  CatalogBuilds::value_type build;
  Drawbacks drawbacks;
};
using WorkingBuilds = std::vector<WorkingBuild>;

std::string key_of(const Target& target) {
  const Gpu gpu = target.gpu.value_or(Gpu());
  return fmt::format("{} {}@{};", gpu.model, gpu.capability.number,
                     target.driver.value_or(Version()).text());
}

// Of each of the framework's builds, as much as ranking asks for. A matrix asks the same many
// times.
const std::vector<CellResult>& outcomes_on(const std::string& framework, const Target& target) {
  static OncePerKey<std::vector<CellResult>> known;
  return known.get(framework + " " + key_of(target), [&] {
    std::vector<CellResult> outcomes;
    for (const auto& build : builds_of(framework)) {
      CellResult cell = build->judge(target);
      if (!works(cell.verdict)) cell.findings.resize(1, cell.findings.front());
      outcomes.push_back({.values = cell.values,
                          .target = {},
                          .cuda = cell.cuda,
                          .verdict = cell.verdict,
                          .findings = cell.findings,
                          .origin = cell.origin});
    }
    return outcomes;
  });
}

bool can_be_had(const Installation& installed, const AnalyzedBuild& analyzed,
                const CatalogBuilds& all) {
  const Build& build = analyzed.build();
  if (installed.python && build.pythons.empty()) return false;
  if (!installed.windows || !facts::framework_of_package(build.framework)->windows_pypi_is_cpu)
    return is_installable(analyzed, all);
  return build.channel == Channel::index ||
         (build.channel != Channel::pypi && is_installable(analyzed, all));
}

WorkingBuilds rank_builds(const Installation& installed, const std::vector<Target>& targets) {
  const CatalogBuilds& all = builds_of(installed.framework);
  CatalogBuilds offered;
  std::vector<Contender> contenders;
  for (size_t i = 0; i < all.size(); ++i) {
    if (!can_be_had(installed, *all[i], all)) continue;
    offered.push_back(all[i]);
    Contender& contender = contenders.emplace_back(Candidate(), all[i]->build().release());
    for (const Target& target : targets)
      contender.candidate.cells.push_back(outcomes_on(installed.framework, target)[i]);
  }
  WorkingBuilds working;
  for (const size_t i : rank(contenders, {Version::parse_start(installed.version)})) {
    const std::vector<CellResult>& cells = contenders[i].candidate.cells;
    working.push_back({offered[i],
                       {std::ranges::count(cells, Verdict::warn, &CellResult::verdict) > 0,
                        installed.python && !has(offered[i]->build().pythons,
                                                 installed.python->major_minor().text())}});
  }
  std::ranges::stable_sort(working, {}, &WorkingBuild::drawbacks);
  return working;
}

const WorkingBuilds& working_builds(const Installation& installed,
                                    const std::vector<Target>& targets) {
  static OncePerKey<WorkingBuilds> known;
  std::string key = fmt::format("{} {} {} {} ", installed.framework, installed.version,
                                installed.python.value_or(Version()).text(), installed.windows);
  for (const Target& target : targets) key += key_of(target);
  return known.get(key, [&] { return rank_builds(installed, targets); });
}

bool is_same_release(const Installation& installed, const AnalyzedBuild& build) {
  const std::optional<Version> own = Version::parse_start(installed.version);
  return own && build.build().release().starts_with(*own);
}

// Those that are as good as the best.
WorkingBuilds cures_for(const Finding& finding, const Installation& installed,
                        const Target& target) {
  WorkingBuilds builds = working_builds(installed, {target});
  std::erase_if(builds, [&](const WorkingBuild& one) {
    // A build that an error has just disproved is no fix, whatever is predicted of it.
    const bool same = is_same_release(installed, *one.build) && one.build->cuda() == installed.cuda;
    const bool no_newer =
        finding.cause == Cause::toolkit_too_old && one.build->cuda() <= installed.cuda;
    return same || no_newer || (one.drawbacks.warns && finding.severity != Severity::fail);
  });
  if (builds.empty()) return builds;
  const Drawbacks least = builds.front().drawbacks;
  std::erase_if(builds, [&](const WorkingBuild& one) { return one.drawbacks != least; });
  return builds;
}

Remedy installing(const Installation& installed, const WorkingBuild& working,
                  const Target& target) {
  const AnalyzedBuild& build = *working.build;

  const InstallBuild install = {
      .title = build.title(),
      .spec = install_spec_of(build, installed.python,
                              installed.with_paired ? Paired::also : Paired::as_built),
      .same_release = is_same_release(installed, build),
      .declared = build.build().origin == Origin::declared,
      .needs_system_cuda = build.needs_system_cuda(),
      .warning =
          working.drawbacks.warns ? name_of(build.judge(target).findings.front().cause) : ""};
  return working.drawbacks.other_python ? Remedy(ChangePython{install.spec.python}).then(install)
                                        : install;
}

// The first fix is the surest build: one that was read. The second is the nearest.
void name_first_fix(const Installation& installed, Target target, Finding& finding) {
  WorkingBuilds cures = cures_for(finding, installed, target);
  const bool needs_driver = cures.empty() && target.driver;
  if (needs_driver) {
    target.driver.reset();
    cures = cures_for(finding, installed, target);
  }
  if (cures.empty()) {
    ChangeBuild unmet = *finding.fix.find<ChangeBuild>();
    unmet.none_in_catalog = true;
    finding.fix = unmet;
    return;
  }
  const auto with_driver = [&](const WorkingBuild& cure) {
    Remedy install = installing(installed, cure, target);
    if (!needs_driver) return install;
    return Remedy(UpdateDriver{cure.build->judge(target).drivers.value_or(DriverRange()).lowest})
        .then(install);
  };
  const auto read = std::ranges::find(
      cures, Origin::read, [](const WorkingBuild& one) { return one.build->build().origin; });
  finding.fix = with_driver(read != cures.end() ? *read : cures.front());
  if (read != cures.end() && read != cures.begin() && finding.second_fix.empty())
    finding.second_fix = with_driver(cures.front());
}

void name_fix_that_keeps_driver(const Installation& installed, Target target, Finding& finding) {
  // Every CUDA from 10 on has code for Turing, so with it only the driver decides.
  if (!target.gpu) target.gpu = facts::parse_gpu("sm_75");
  const WorkingBuilds cures = cures_for(finding, installed, target);
  finding.second_fix =
      cures.empty() ? Remedy()
                    : Remedy(KeepDriver()).then(installing(installed, cures.front(), target));
}

// The catalog holds x86-64 builds only.
bool needs_arm_build(const Installation& installed, const Target& target) {
  const facts::Generation* generation =
      target.gpu ? facts::generation_of(target.gpu->capability) : nullptr;
  return installed.arm || (generation != nullptr && generation->tegra) ||
         (target.gpu && facts::comes_with_arm(target.gpu->model));
}

}  // namespace

CatalogBuilds nearest_working(const Installation& installed, const std::vector<Target>& targets) {
  CatalogBuilds builds;
  for (const WorkingBuild& one : working_builds(installed, targets)) builds.push_back(one.build);
  return builds;
}

void name_builds(const Installation& installed, const Target& target, Findings& findings) {
  const auto asks_for_build = [&](const Remedy& remedy) {
    const auto* change = remedy.find<ChangeBuild>();
    return change != nullptr && change->framework == installed.framework &&
           !builds_of(installed.framework).empty();
  };
  if (needs_arm_build(installed, target)) return;
  for (Finding& finding : findings) {
    if (finding.severity == Severity::note) continue;
    if (asks_for_build(finding.second_fix)) name_fix_that_keeps_driver(installed, target, finding);
    if (!asks_for_build(finding.fix)) continue;
    if (target.gpu) {
      name_first_fix(installed, target, finding);
    } else {
      finding.second_fix =
          Advice{"To be given the command, name the GPU.",
                 fmt::format("envmatrix pick --framework {} --gpu local", installed.framework)};
    }
  }
}

void name_builds(const stack::Stack& stack, CellResult& cell) {
  constexpr int machine_aarch64 = 183;
  const bool arm = std::ranges::any_of(stack.subjects, [](const stack::Subject& subject) {
    return subject.role == stack::Role::framework && subject.binary->machine == machine_aarch64;
  });
  Target target = cell.target;
  if (cell.device && cell.device->driver) target.driver = cell.device->driver;
  for (const stack::InstalledFramework& framework : stack.frameworks) {
    name_builds({.framework = framework.facts->name,
                 .version = framework.version,
                 .cuda = framework.cuda,
                 .python = cell.python > Version() ? cell.python : std::nullopt,
                 .with_paired = cell.packages.contains(framework.facts->paired),
                 .arm = arm},
                target, cell.findings);
  }
}

}  // namespace envmatrix::search
