#include "explain/log_case.hpp"

namespace envmatrix::explain {

LogCase::Known LogCase::in_candidate(size_t index, const std::vector<Cause>& causes) const {
  Known best = {nullptr, index};
  for (const Finding& finding : candidates[index].predicted) {
    if (finding.severity == Severity::note || !has(causes, finding.cause)) continue;
    if (!best || finding.severity < best.finding->severity) best.finding = &finding;
  }
  return best;
}

LogCase::Known LogCase::in_all(const std::vector<Cause>& causes) const {
  const Known first = in_candidate(0, causes);
  for (size_t i = 1; first && i < candidates.size(); ++i) {
    const Known other = in_candidate(i, causes);
    if (!other || other.finding->severity > first.finding->severity) return {};
  }
  return first;
}

LogCase::Known LogCase::in_likeliest(const std::vector<Cause>& causes) const {
  return first_is_likely ? in_candidate(0, causes) : in_all(causes);
}

LogCase::Known LogCase::in_any_likely(const std::vector<Cause>& causes) const {
  for (size_t i = 0; first_is_likely && i < candidates.size(); ++i) {
    if (const Known known = in_candidate(i, causes)) return known;
  }
  return in_all(causes);
}

Remedy LogCase::changing_build() const {
  return ChangeBuild{setup.framework.name,
                     target.gpu ? std::optional(target.gpu->capability) : std::nullopt};
}

Remedy LogCase::inspecting_fix() {
  return Advice{"Judge the whole environment, with its extensions.",
                "envmatrix inspect \"$(python -c 'import sys; print(sys.prefix)')\" --gpu local"};
}

Finding LogCase::unsettled(const std::string& detail) const {
  const std::string own = framework() != nullptr ? framework()->report_command : "";
  return {Rule::log_too_short,
          Cause::no_evidence,
          Severity::note,
          SubjectKind::none,
          "the paste",
          detail,
          Advice{"Run this where it fails, and add its output to the paste.",
                 own.empty() ? "nvidia-smi; pip list" : own}};
}

Inference as_in_table(facts::Symptom symptom) { return {facts::meaning_of(symptom).finding}; }

Inference borne_out(const LogCase::Known& known) {
  Inference inference = {*known.finding, known.candidate, true};
  inference.finding.severity = Severity::fail;
  return inference;
}

}  // namespace envmatrix::explain
