#include "cli/commands.hpp"

namespace envmatrix::cli {

ExitCode command_clean(const CleanOptions& options) {
  Progress progress(options.output.progress_style());
  runners::Fleet fleet(runners::choose_runners(options.runners), cache::default_cache_folder(),
                       progress);
  print_result(options.output.make_format()->cleaning(commands::clean(fleet, options.request)));
  return exit_answered;
}

}  // namespace envmatrix::cli
