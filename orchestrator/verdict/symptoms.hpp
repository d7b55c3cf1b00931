#pragma once

#include "facts/signatures.hpp"
#include "verdict/check_findings.hpp"

namespace envmatrix::verdict {

// A failure as a check showed it.
struct Observation {
  const CheckReport& report;
  std::string subject;  // the file or package that it was testing, if it was testing one
  std::string detail;
};

SubjectKind observed_kind(const CheckContext& context, const Observation& seen);

// The finding that an error message amounts to, given what else is known.
Finding explain_symptom(const CheckContext& context, const Observation& seen,
                        facts::Symptom symptom, const Remedy& advice = {});

// The finding under this cause, taking the file at fault and the fix from a known finding of one of
// `causes` where there is one.
Finding with_known_cause(const CheckContext& context, const Observation& seen,
                         const std::vector<Cause>& causes, Finding otherwise);

}  // namespace envmatrix::verdict
