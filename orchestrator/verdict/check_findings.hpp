#pragma once

#include "model/check_report.hpp"
#include "stack/stack.hpp"

namespace envmatrix::verdict {

// What a check is read in the light of.
struct CheckContext {
  const stack::Stack& stack;
  const Target& target;   // with the driver that was met, where one was
  const Findings& known;  // from the checks before it, then from the prediction
  bool on_gpu;
};

struct CheckOutcome {
  CheckResult result;
  Findings findings;
};

CheckOutcome judge_check(const CheckContext& context, const CheckReport& report);

}  // namespace envmatrix::verdict
