#include "cli/commands.hpp"
#include "facts/gpu_names.hpp"

namespace envmatrix {

ExitCode command_gpus(const GpusOptions& options) {
  Progress progress(options.output.progress_style());
  Fleet fleet(choose_runners(options.runners), default_cache_folder(), progress);
  RunnerList runners = fleet.listed();
  if (fleet.is_default()) runners.push_back(&fleet.host());
  search_together(runners);
  std::vector<AttachedGpu> attached;
  ExitCode code = exit_answered;
  for (Runner* runner : runners) {
    const GpuSearch& found = runner->gpus();
    for (const Device& device : found.devices) attached.push_back({runner->name(), device});
    if (fleet.is_default() || !found.devices.empty()) continue;
    progress.warn("runner " + runner->name() + " shows no GPU: " + found.why_none + " " +
                  found.fix.text());
    if (found.problem == GpuSearch::Problem::unreachable) code = exit_not_tested;
  }
  const bool list_known = options.known || options.output.verbose ||
                          options.output.format == "json" || attached.empty();
  print_result(
      options.output.make_format()->gpus(attached, list_known ? known_gpus() : std::vector<Gpu>()));
  return code;
}

}  // namespace envmatrix
