#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "util/lines.hpp"
#include "util/text.hpp"

namespace envmatrix {

struct Command {
  Strings argv;
  std::map<std::string, std::string> env = {};  // on top of this process's own
  std::filesystem::path folder = {};
  std::string input = {};  // at most a pipe's buffer
  std::optional<std::chrono::milliseconds> timeout = {};
  LineHandler on_output_line = {};  // takes standard output instead of the result
};

struct CommandResult {
  int exit_code = 0;  // 128 + N after signal N
  bool timed_out = false;
  std::string output;
  std::string errors;

  bool succeeded() const { return exit_code == 0 && !timed_out; }
};

// Runs the command, with no shell, in a process group of its own. The whole group is killed when
// the command ends, times out or is interrupted. Throws InfrastructureError if it cannot start.
CommandResult run_command(const Command& command);

// A command that runs beside this process, on these descriptors. The destructor ends its group.
class Process {
 public:
  Process(const Command& command, int input, int output, int errors);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  bool running();
  // SIGTERM first, so that the command can end what it started in other groups.
  void stop();
  int exit_code() const;

 private:
  struct Child;
  std::unique_ptr<Child> child_;
};

// Held while a process is started.
std::mutex& spawn_mutex();

}  // namespace envmatrix
