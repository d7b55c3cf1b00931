#include "commands/inspect.hpp"

#include "cli/commands.hpp"

namespace envmatrix::cli {
namespace {

Inspection read_and_judge(const InspectOptions& options) {
  docker::Engine engine;
  Progress progress(options.output.progress_style());
  cache::SourceContext sources = {engine, progress, cache::default_cache_folder()};
  return commands::inspect(sources, options.request);
}

}  // namespace

ExitCode command_inspect(const InspectOptions& options) {
  const Inspection inspection = read_and_judge(options);
  print_result(options.output.make_format()->inspection(inspection));
  const bool all_work = std::ranges::all_of(
      inspection.report.cells, [](const CellResult& cell) { return works(cell.verdict); });
  return all_work ? exit_answered : exit_gate_broken;
}

}  // namespace envmatrix::cli
