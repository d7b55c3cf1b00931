#pragma once

#include "verdict/check_findings.hpp"

namespace envmatrix::verdict {

// The probe calls NVIDIA's libraries and compiler with no framework around them. Users do not, so
// such a call must not overrule what their framework does.
class BareCalls {
 public:
  // `context.known` is the prediction.
  BareCalls(const CheckContext& context, const std::vector<CheckReport>& reports);

  // Turns the findings of this check into notes, if users would not meet them.
  void excuse(const CheckReport& report, Findings& findings) const;

  // The libraries that a framework's passing check loaded, by path, each with the framework's
  // title.
  const std::map<std::string, std::string>& loaded() const { return loaded_; }

 private:
  void add_passing(const stack::InstalledFramework& framework, const CheckReport& report);
  std::optional<std::string> reason_to_excuse(const CheckReport& report) const;

  CheckContext context_;
  std::map<std::string, std::string> loaded_;
  std::map<std::string, std::string> exercised_;  // likewise, but by family
};

}  // namespace envmatrix::verdict
