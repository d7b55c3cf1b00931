#pragma once

#include "verdict/check_findings.hpp"

namespace envmatrix::verdict {

// What a step of a built-in check means where the error's words alone would mislead, or where a
// step that passed still has something to tell. Nothing leaves a failed step to the general rules.
std::optional<Findings> judge_builtin_step(const CheckContext& context, const CheckReport& report,
                                           const Step& step);

}  // namespace envmatrix::verdict
