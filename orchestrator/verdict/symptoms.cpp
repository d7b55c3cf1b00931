#include "verdict/symptoms.hpp"

#include <re2/re2.h>

#include "verdict/check_names.hpp"
#include "verdict/fixes.hpp"

namespace envmatrix::verdict {
namespace {

// The symptom's row, as it holds in this check.
Finding as_observed(const CheckContext& context, const Observation& seen, facts::Symptom symptom) {
  const facts::SymptomMeaning& meaning = facts::meaning_of(symptom);
  Finding finding = meaning.finding;
  finding.cause = seen.report.from_matrix ? meaning.in_matrix_check : meaning.in_builtin_check;
  finding.subject = seen.subject.empty() ? seen.report.name : seen.subject;
  finding.subject_kind = observed_kind(context, seen);
  finding.detail = seen.detail;
  // That advice is about the user's own program.
  if (finding.cause == Cause::check_failed && !seen.report.from_matrix) finding.fix = {};
  return finding;
}

// Where the GPU lies outside what the toolkit knows, on which side.
void place_outside_toolkit(const CheckContext& context, const Observation& seen, Cause if_newer,
                           Finding& finding) {
  finding.cause = if_newer;
  if (!context.target.gpu) return;
  const RuleInput input = {context.stack, *context.target.gpu, context.target.driver};
  const facts::Generation* generation = facts::generation_of(input.gpu.capability);
  const bool dropped = generation != nullptr && generation->last_cuda &&
                       (!context.stack.cuda || *context.stack.cuda >= generation->first_cuda);
  if (dropped) finding.cause = Cause::gpu_too_old;
  finding.fix = dropped ? fix_by_older_build(input, seen.report.name)
                        : fix_by_newer_build(input, seen.report.name);
}

// The error often surfaces in a later call than the one at fault, so the files are the better
// witness.
Finding explain_no_code(const CheckContext& context, const Observation& seen, Finding finding) {
  using enum Cause;
  const bool of_extension = context.stack.framework_named(seen.report.name) != nullptr &&
                            seen.subject != seen.report.name && !seen.subject.empty();
  if (!seen.report.from_matrix && !of_extension) {
    place_outside_toolkit(context, seen, gpu_too_new, finding);
    return with_known_cause(context, seen, {gpu_too_new, gpu_too_old}, finding);
  }
  if (context.target.gpu) {
    const Binary unseen;
    finding.fix = fix_by_rebuilding({context.stack, *context.target.gpu, context.target.driver},
                                    {of_extension ? seen.subject : "the extension that it calls",
                                     &unseen, stack::Role::extension});
  }
  if (!of_extension) finding.second_fix = "To have the file named, add its folder to `scan`.";
  return with_known_cause(context, seen,
                          of_extension ? std::vector{extension_arch, partial_coverage}
                                       : facts::meaning_of(facts::Symptom::no_code).explained_by,
                          finding);
}

void name_missing_library(const CheckContext& context, Finding& finding, const std::string& line) {
  static const RE2 soname(R"((lib[\w.+-]+): cannot open shared)", RE2::Latin1);
  std::string name;
  if (!RE2::PartialMatch(line, soname, &name)) return;
  if (name == "libcuda.so.1") {
    finding.cause = Cause::no_gpu_access;
    finding.fix = "Leave `gpu` at true for a check that needs the driver.";
    return;
  }
  finding.subject_kind = SubjectKind::library;
  finding.subject = name;
  finding.fix = fix_by_installing(context.stack, name);
}

}  // namespace

SubjectKind observed_kind(const CheckContext& context, const Observation& seen) {
  if (seen.subject.empty()) return SubjectKind::check;
  if (seen.report.name == check_names::device) return SubjectKind::driver;
  return context.stack.libraries.contains(seen.report.name) ? SubjectKind::library
                                                            : SubjectKind::file;
}

Finding with_known_cause(const CheckContext& context, const Observation& seen,
                         const std::vector<Cause>& causes, Finding otherwise) {
  const auto rank = [&](const Finding& known) {
    return std::pair(known.subject == seen.subject, known.severity == Severity::fail);
  };
  const Finding* best = nullptr;
  for (const Finding& known : context.known) {
    if (known.severity == Severity::note || !has(causes, known.cause)) continue;
    if (best == nullptr || rank(known) > rank(*best)) best = &known;
  }
  if (best == nullptr) return otherwise;
  const bool tests_library = observed_kind(context, seen) == SubjectKind::library;
  return {.rule = Rule::error_signature,
          .cause = best->cause == Cause::partial_coverage ? Cause::extension_arch : best->cause,
          .severity = Severity::fail,
          .subject_kind = tests_library ? SubjectKind::library : best->subject_kind,
          .subject = tests_library ? seen.subject : best->subject,
          .detail = seen.detail,
          .fix = best->fix,
          .second_fix = best->second_fix,
          .evidence = best->evidence};
}

Finding explain_symptom(const CheckContext& context, const Observation& seen,
                        facts::Symptom symptom, const Remedy& advice) {
  Finding finding = as_observed(context, seen, symptom);
  if (symptom == facts::Symptom::no_code) return explain_no_code(context, seen, finding);
  if (symptom == facts::Symptom::gpu_unseen)
    finding = explain_symptom(context, seen, facts::Symptom::no_gpu);
  if (symptom == facts::Symptom::architecture_unknown)
    place_outside_toolkit(context, seen, Cause::toolkit_too_old, finding);
  if (symptom == facts::Symptom::missing_library)
    name_missing_library(context, finding, seen.detail);
  if (!advice.empty()) finding.fix = advice;
  return with_known_cause(context, seen, facts::meaning_of(symptom).explained_by, finding);
}

}  // namespace envmatrix::verdict
