#include "packages/pip_settings.hpp"

#include <re2/re2.h>

#include "util/error.hpp"
#include "util/files.hpp"

namespace envmatrix::packages {
namespace {

const std::string without_current_folder = "import sys; sys.path[:] = filter(None, sys.path); ";

Strings find_python_with_pip() {
  for (const char* python : {"python3", "python"}) {
    const Command trial = {{python, "-c", without_current_folder + "import pip"},
                           {{"PYTHONPATH", safe_python_path()}}};
    if (find_program(python) && run_command(trial).succeeded()) return {python};
  }
  if (find_program("uv"))
    return {"uv", "run", "--quiet", "--no-project", "--with", "pip", "python"};
  return {};
}

PipSettings ask_pip() {
  static const RE2 setting(R"((?:global|download|install|:env:)\.([\w-]+)=['"](.*)['"])",
                           RE2::Latin1);
  PipSettings settings;
  Command command = {python_with_pip(), {{"PYTHONPATH", safe_python_path()}, {"PIP_QUIET", "0"}}};
  if (command.argv.empty()) return settings;
  append(
      command.argv,
      {"-c", without_current_folder + "import runpy; runpy.run_module('pip', run_name='__main__')",
       "config", "list"});
  const CommandResult result = run_command(command);
  // uv has to fetch its pip, and the catalog has to work with no network.
  if (!result.succeeded() && command.argv.front() != "uv")
    throw InfrastructureError("pip cannot read its configuration: " +
                              without_credentials(last_lines(result.output + result.errors, 3)));
  for (const std::string& line : split(result.output, '\n')) {
    std::string key;
    std::string value;
    if (!RE2::FullMatch(line, setting, &key, &value)) continue;
    const Strings places = split(replace_all(value, "\\n", " "), ' ');
    if (key == "index-url") append(settings.indexes, places);
    if (key == "extra-index-url") append(settings.extra_indexes, places);
    if (key == "find-links") append(settings.find_links, places);
    if (key == "no-index")
      settings.no_index = has(Strings{"1", "y", "yes", "t", "true", "on"}, lower(value));
  }
  return settings;
}

}  // namespace

std::string safe_python_path() {
  Strings folders = split(environment_variable("PYTHONPATH").value_or(""), ':');
  std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
  return join(folders, ":");
}

const Strings& python_with_pip() {
  static const Strings command = find_python_with_pip();
  return command;
}

const PipSettings& pip_settings() {
  static const PipSettings settings = ask_pip();
  return settings;
}

}  // namespace envmatrix::packages
