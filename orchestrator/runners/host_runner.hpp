#pragma once

#include "runners/runner.hpp"
#include "util/process.hpp"

namespace envmatrix::runners {

// Runs the probe on this host, in an activated `path` environment, on the GPUs that
// CUDA_VISIBLE_DEVICES allots.
class HostRunner : public Runner {
 public:
  // The probe is put below `scratch`, since /tmp may forbid running programs.
  explicit HostRunner(fs::path scratch) : Runner("host"), scratch_(std::move(scratch)) {}

  std::optional<std::string> why_unfit(const Environment& /*environment*/) const override {
    return std::nullopt;
  }
  std::optional<std::string> obstacle(const Inventory& /*inventory*/) const override {
    return std::nullopt;
  }
  JobOutcome run(const Job& job) override;
  std::string description() override { return "this host, with no container"; }

 private:
  GpuSearch search() override;
  std::vector<CheckReport> run_plan(const Plan& plan, const Variables& env,
                                    const fs::path& folder) const;

  fs::path scratch_;
};

// For any runner whose probe is a process of this host.

void write_probe_home(const Plan& plan, const fs::path& folder);
std::vector<CheckReport> run_probe(Command command, const Plan& plan);

}  // namespace envmatrix::runners
