#include "commands/doctor.hpp"

#include "cli/commands.hpp"

namespace envmatrix::cli {

ExitCode command_doctor(const DoctorOptions& options) {
  Progress progress(options.output.progress_style());
  runners::Fleet fleet(runners::choose_runners(options.runners), cache::default_cache_folder(),
                       progress);
  const std::vector<Diagnosis> diagnoses =
      commands::examine_host(fleet, cache::default_cache_folder());
  print_result(options.output.make_format()->doctor(diagnoses));
  const bool broken =
      std::ranges::find(diagnoses, Diagnosis::State::broken, &Diagnosis::state) != diagnoses.end();
  return broken ? exit_not_tested : exit_answered;
}

}  // namespace envmatrix::cli
