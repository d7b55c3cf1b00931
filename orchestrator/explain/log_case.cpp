#include "explain/log_case.hpp"

namespace envmatrix {

LogCase::Known LogCase::in_reading(size_t index, const std::vector<Cause>& causes) const {
  Known best = {nullptr, index};
  for (const Finding& finding : readings[index].predicted) {
    if (finding.severity == Severity::note || !has(causes, finding.cause)) continue;
    if (!best || finding.severity < best.finding->severity) best.finding = &finding;
  }
  return best;
}

LogCase::Known LogCase::in_all(const std::vector<Cause>& causes) const {
  const Known first = in_reading(0, causes);
  for (size_t i = 1; first && i < readings.size(); ++i) {
    const Known other = in_reading(i, causes);
    if (!other || other.finding->severity > first.finding->severity) return {};
  }
  return first;
}

LogCase::Known LogCase::in_likeliest(const std::vector<Cause>& causes) const {
  return first_is_likely ? in_reading(0, causes) : in_all(causes);
}

LogCase::Known LogCase::in_any_likely(const std::vector<Cause>& causes) const {
  for (size_t i = 0; first_is_likely && i < readings.size(); ++i) {
    if (const Known known = in_reading(i, causes)) return known;
  }
  return in_all(causes);
}

std::string LogCase::settling_command() const {
  const std::string& name = setup.framework.name;
  if (name == "torch") return "python -m torch.utils.collect_env";
  if (name == "cupy") return "python -c 'import cupy; cupy.show_config()'";
  return "nvidia-smi; pip list";
}

std::string LogCase::inspecting_fix() {
  return "Judge the whole environment, with its extensions:\nenvmatrix inspect \"$(python -c "
         "'import sys; print(sys.prefix)')\" --gpu local";
}

Finding LogCase::unsettled(const std::string& detail) const {
  return {Cause::no_evidence, Severity::note, "the paste", detail,
          "Run this where it fails, and add its output to the paste:\n" + settling_command()};
}

Inference borne_out(const LogCase::Known& known) {
  Inference inference = {*known.finding, known.reading, true};
  inference.finding.severity = Severity::fail;
  return inference;
}

}  // namespace envmatrix
