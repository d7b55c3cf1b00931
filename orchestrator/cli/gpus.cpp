#include "cli/commands.hpp"
#include "facts/gpu_names.hpp"

namespace envmatrix::cli {

ExitCode command_gpus(const GpusOptions& options) {
  Progress progress(options.output.progress_style());
  runners::Fleet fleet(runners::choose_runners(options.runners), cache::default_cache_folder(),
                       progress);
  runners::RunnerList runners = fleet.listed();
  if (fleet.is_default()) runners.push_back(&fleet.host());
  runners::search_together(runners);
  std::vector<report::AttachedGpu> attached;
  ExitCode code = exit_answered;
  for (runners::Runner* runner : runners) {
    const runners::GpuSearch& found = runner->gpus();
    for (const Device& device : found.devices) attached.push_back({runner->name(), device});
    if (fleet.is_default() || !found.devices.empty()) continue;
    progress.warn("runner " + runner->name() + " shows no GPU: " + found.why_none + " " +
                  found.fix.text());
    if (found.problem == runners::GpuSearch::Problem::unreachable) code = exit_not_tested;
  }
  const bool list_known = options.known || options.output.verbose ||
                          options.output.format == "json" || attached.empty();
  print_result(options.output.make_format()->gpus(
      attached, list_known ? facts::known_gpus() : std::vector<Gpu>()));
  return code;
}

}  // namespace envmatrix::cli
