#pragma once

#include <list>

#include "prepare/preparer.hpp"
#include "run/run_settings.hpp"
#include "runners/fleet.hpp"

namespace envmatrix {

// Prepares each environment in the engine that suits it. Any thread may use it.
class EnvironmentProvisioner {
 public:
  EnvironmentProvisioner(Fleet& fleet, const RunSettings& settings, Progress& progress);

  // In the first engine that has the starting image; or else in one that is going to run it, of
  // `users`; or, with no engine among the runners, from the image's registry. If that engine fails,
  // in another.
  std::variant<PreparedEnvironment, Finding> prepare(const Environment& environment, Need need,
                                                     const RunnerList& users);

 private:
  SourceContext* holder_of(const Environment& environment,
                           const std::vector<SourceContext*>& engines);
  SourceContext* choose(const Environment& environment, const RunnerList& users,
                        std::vector<SourceContext*> engines);
  Finding doubted(const Environment& environment, const Finding& absence) const;
  Runner* runner_of(const SourceContext& context) const;

  Fleet& fleet_;
  Progress& progress_;
  std::list<SourceContext> contexts_;  // one for each engine, in the fleet's order
};

}  // namespace envmatrix
