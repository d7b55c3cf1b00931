#include "commands/doctor.hpp"

#include "cli/commands.hpp"

namespace envmatrix {

ExitCode command_doctor(const DoctorOptions& options) {
  Progress progress(options.output.progress_style());
  Fleet fleet(choose_runners(options.runners), default_cache_folder(), progress);
  const std::vector<Diagnosis> diagnoses = examine_host(fleet, default_cache_folder());
  print_result(options.output.make_format()->doctor(diagnoses));
  const bool broken =
      std::ranges::find(diagnoses, Diagnosis::State::broken, &Diagnosis::state) != diagnoses.end();
  return broken ? exit_not_tested : exit_answered;
}

}  // namespace envmatrix
