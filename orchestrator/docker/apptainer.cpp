#include "docker/apptainer.hpp"

#include "util/error.hpp"

namespace envmatrix::docker {

fs::path apptainer_program() {
  if (const std::optional<fs::path> program = find_program("apptainer")) return *program;
  throw FixableError("apptainer is not on PATH",
                     "Install Apptainer or, on a cluster, load its module");
}

std::string run_apptainer(Command command, const fs::path& scratch) {
  const std::string what = "apptainer " + command.argv.front();
  command.argv.insert(command.argv.begin(), apptainer_program());
  if (!environment_variable("APPTAINER_TMPDIR")) command.env["APPTAINER_TMPDIR"] = scratch;
  const CommandResult result = run_command(command);
  if (!result.succeeded())
    throw InfrastructureError(what + " failed: " + last_lines(result.errors, 2));
  return result.output;
}

}  // namespace envmatrix::docker
