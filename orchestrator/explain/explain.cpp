#include "explain/explain.hpp"

#include <algorithm>

#include "catalog/catalog.hpp"
#include "facts/gpu_names.hpp"
#include "facts/toolkits.hpp"
#include "explain/excerpt.hpp"
#include "explain/read_paste.hpp"
#include "runners/asked_gpus.hpp"
#include "explain/candidate_builds.hpp"
#include "search/remedies.hpp"
#include "explain/log_findings.hpp"

namespace envmatrix {
namespace {

std::vector<Target> targets_of(Setup& setup, const ExplainRequest& request) {
  if (!request.driver.empty()) {
    setup.driver = parse_driver(request.driver);
    setup.driver_cuda.reset();
  }
  std::optional<Version> driver = setup.driver;
  // The CUDA version that a driver supports gives its branch.
  if (const Toolkit* toolkit =
          !driver && setup.driver_cuda ? toolkit_of(*setup.driver_cuda) : nullptr)
    driver = Version(std::to_string(toolkit->linux_driver.major()));
  std::vector<Target> targets;
  for (const AskedGpu& asked : asked_gpus(request.gpus, request.driver)) {
    if (!asked.target.gpu) continue;
    if (targets.empty()) setup.gpus.clear();
    setup.gpus.push_back(*asked.target.gpu);
    if (asked.target.driver && request.gpus.size() == 1) setup.driver = asked.target.driver;
    targets.push_back({asked.target.gpu, asked.target.driver ? asked.target.driver : driver});
  }
  if (!targets.empty()) return targets;
  for (const Gpu& gpu : setup.gpus) targets.push_back({gpu, driver});
  if (targets.empty()) targets.push_back({std::nullopt, driver});
  return targets;
}

// Only a warning, as the program may never import it.
std::optional<Finding> judge_torchvision(const Setup& setup, const ShelvedBuild& torch) {
  const auto vision = setup.packages.find("torchvision");
  const std::optional<Version> release = Version::parse_start(setup.framework.version);
  if (setup.framework.name != "torch" || vision == setup.packages.end() || !release)
    return std::nullopt;
  const std::string& version = vision->second;
  const size_t tag = version.find("+cu");
  const int64_t cuda =
      tag == std::string::npos ? 0 : parse_integer(version.substr(tag + 3)).value_or(0) / 10;
  const std::string fix = "Install torch and torchvision together, from one index.";
  if (cuda > 0 && setup.framework.cuda && torch.cuda() && cuda != torch.cuda()->major())
    return Finding{
        Cause::cuda_mismatch, Severity::warn, "torchvision",
        "torchvision " + version + " is for another CUDA than this torch, and refuses to load.",
        fix};
  // Before 0.3 it had no compiled part, and a nightly's number says nothing of its torch.
  const Version own = Version::parse_start(version).value_or(Version());
  Strings matching;
  for (const Build& build : catalog_builds()) {
    if (build.requirements.size() > 1 && build.release().major_minor() == release->major_minor())
      matching.push_back(build.requirements[1]);
  }
  const auto is_own = [&](const std::string& pin) {
    return Version(pin.substr(pin.rfind('=') + 1)).major_minor() == own.major_minor();
  };
  if (matching.empty() || own < Version(0, 3) ||
      contains_any(version + setup.framework.version, {"dev", "a0"}) ||
      std::ranges::any_of(matching, is_own))
    return std::nullopt;
  return Finding{
      Cause::abi_mismatch, Severity::warn, "torchvision",
      "torchvision " + version + " was built for another torch, so its operators will not load.",
      fix};
}

Findings predicted_for(const Setup& setup, const ShelvedBuild& build, const Target& target,
                       bool vague) {
  const bool same_major = setup.extension.cuda && build.cuda() &&
                          setup.extension.cuda->major() == build.cuda()->major();
  Findings findings = build.judge(target).findings;
  if (!target.gpu && target.driver) {
    // The toolkit's demand on the driver is the same whatever the GPU.
    for (const Finding& finding : build.judge({parse_gpu("sm_75"), target.driver}).findings) {
      if (finding.cause == Cause::driver_too_old && finding.subject.starts_with("CUDA"))
        findings.push_back(finding);
    }
  }
  // Whether the extension's own runtime is there does not show, and reports have it working if so.
  for (Finding& finding : findings) {
    if (finding.cause == Cause::cuda_mismatch && same_major) finding.severity = Severity::warn;
  }
  if (const auto companion = judge_torchvision(setup, build)) findings.push_back(*companion);
  if (vague) findings.push_back({Cause::no_evidence, Severity::note, "", ""});
  return findings;
}

struct Judged {
  CellResult cell;
  bool borne_out;
};

Judged judge_on(const Setup& setup, const PossibleBuilds& possible, const Target& target,
                const std::vector<SignatureMatch>& errors) {
  LogCase log = {setup, target, {}, possible.first_is_likely};
  for (const auto& build : possible.builds)
    log.readings.push_back({build->stack(), predicted_for(setup, *build, target, possible.vague)});
  LogVerdict judged = judge_log(log, errors);

  const ShelvedBuild& build = *possible.builds[judged.reading];
  const PastedFramework& framework = setup.framework;
  CellResult cell = build.judge(target);
  cell.values = {};
  if (!framework.version.empty()) cell.values.set(framework.name, framework.version);
  if (!possible.first_is_likely) {
    cell.cuda = framework.cuda;
    cell.origin.reset();
  }
  if (cell.cuda) cell.values.set("cuda", cell.cuda->text());
  cell.values.set("gpu", target.gpu ? target.gpu->name : "unknown");
  cell.packages = setup.packages;
  cell.verdict = judged.verdict;
  cell.findings = std::move(judged.findings);
  if (!works(cell.verdict)) cell.drivers.reset();
  for (Finding& finding : cell.findings) {
    if (finding.severity == Severity::note) continue;
    add_remedies(setup, build, target, finding);
    const bool from_build =
        std::ranges::any_of(log.readings.front().predicted,
                            [&](const Finding& one) { return one.detail == finding.detail; });
    if (from_build && !possible.first_is_likely && possible.builds.size() > 1)
      finding.detail = "This holds of every build that fits the paste. For " + build.title() +
                       ": " + finding.detail;
  }
  return {cell, judged.predicted};
}

}  // namespace

Explanation explain(ByteSource& paste, const ExplainRequest& request) {
  const std::string text = read_excerpt(paste, request.name);
  Explanation explanation = {{request.name, "", {}}, read_setup(text)};
  const std::vector<SignatureMatch> errors = read_errors(text);
  const std::vector<Target> targets = targets_of(explanation.setup, request);
  const Setup& setup = explanation.setup;
  const PossibleBuilds possible = possible_builds(setup);
  if (!possible.assumption.empty()) explanation.assumptions.push_back(possible.assumption);

  std::vector<Judged> judged;
  judged.reserve(targets.size());
  for (const Target& target : targets) judged.push_back(judge_on(setup, possible, target, errors));
  // Where one GPU accounts for the error, the others are not blamed for it.
  const bool accounted_for = std::ranges::any_of(judged, &Judged::borne_out);
  Setup without_trouble = setup;
  without_trouble.other_error.clear();
  for (size_t i = 0; i < judged.size(); ++i) {
    if (accounted_for && !judged[i].borne_out)
      judged[i] = judge_on(without_trouble, possible, targets[i], {});
    explanation.report.cells.push_back(judged[i].cell);
  }
  if (request.gpus.empty())
    std::ranges::stable_partition(explanation.report.cells, [](const CellResult& cell) {
      return cell.verdict == Verdict::fail;
    });
  return explanation;
}

}  // namespace envmatrix
