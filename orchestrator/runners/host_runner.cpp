#include "runners/host_runner.hpp"

#include "runners/gpu_variables.hpp"
#include "util/resources.hpp"

namespace envmatrix::runners {
namespace {

void write_out(const TarContents& contents, const fs::path& folder) {
  for (const auto& [name, entry] : contents.entries()) {
    const fs::path path = folder / name;
    fs::create_directories(entry.type == fs::file_type::directory ? path : path.parent_path());
    if (entry.type == fs::file_type::symlink) fs::create_symlink(entry.content, path);
    if (entry.type != fs::file_type::regular) continue;
    if (entry.source.empty()) {
      write_file(path, entry.content);
    } else {
      fs::copy_file(entry.source, path);
    }
    fs::permissions(path, static_cast<fs::perms>(entry.mode));
  }
}

}  // namespace

void write_probe_home(const Plan& plan, const fs::path& folder) {
  // A process forked while the probe is open for writing would keep it from being run.
  const std::lock_guard lock(spawn_mutex());
  write_out(probe_home(plan), folder);
}

std::vector<CheckReport> run_probe(Command command, const Plan& plan) {
  ProbeReader reader(plan);
  command.timeout = total_limit(plan);
  command.on_output_line = [&](std::string_view line) { reader.add_line(line); };
  const CommandResult result = run_command(command);
  return reader.finish(
      {.exit_code = result.exit_code, .timed_out = result.timed_out, .errors = result.errors});
}

std::vector<CheckReport> HostRunner::run_plan(const Plan& plan, const Variables& env,
                                              const fs::path& folder) const {
  const TemporaryFolder home(scratch_);
  write_probe_home(plan, home.path());
  Command command = {{home.path() / probe_name, "run", home.path() / plan_name}, env, folder};
  if (env.contains("CONDA_PREFIX")) {
    write_file(home.path() / "activate.sh", resource("images/activate.sh"));
    command.argv.insert(command.argv.begin(), {"bash", home.path() / "activate.sh"});
  }
  return run_probe(command, plan);
}

GpuSearch HostRunner::search() {
  return search_result(run_plan(discovery_plan(), host_gpu_order(), {}).front());
}

JobOutcome HostRunner::run(const Job& job) {
  Variables env = only_host_gpu(job.device);
  env.insert(job.inventory.env.begin(), job.inventory.env.end());
  env["PYTHONHOME"] = "";
  return run_plan(job.plan, env, job.environment.workdir);
}

}  // namespace envmatrix::runners
