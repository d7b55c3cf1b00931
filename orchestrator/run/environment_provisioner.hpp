#pragma once

#include <list>

#include "prepare/preparer.hpp"
#include "run/run_settings.hpp"
#include "runners/fleet.hpp"

namespace envmatrix::run {

// Prepares each environment in the engine that suits it. Any thread may use it.
class EnvironmentProvisioner {
 public:
  EnvironmentProvisioner(runners::Fleet& fleet, const RunSettings& settings, Progress& progress);

  // In the first engine that has the starting image; or else in one that is going to run it, of
  // `users`; or, with no engine among the runners, from the image's registry. If that engine fails,
  // in another.
  std::variant<prepare::PreparedEnvironment, Finding> prepare(const Environment& environment,
                                                              prepare::Need need,
                                                              const runners::RunnerList& users);

 private:
  cache::SourceContext* holder_of(const Environment& environment,
                                  const std::vector<cache::SourceContext*>& engines);
  cache::SourceContext* choose(const Environment& environment, const runners::RunnerList& users,
                               std::vector<cache::SourceContext*> engines);
  Finding doubted(const Environment& environment, const Finding& absence) const;
  runners::Runner* runner_of(const cache::SourceContext& context) const;

  runners::Fleet& fleet_;
  Progress& progress_;
  std::list<cache::SourceContext> contexts_;  // one for each engine, in the fleet's order
};

}  // namespace envmatrix::run
