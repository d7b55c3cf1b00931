#include "util/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <boost/version.hpp>
#include <mutex>
#include <thread>
#if BOOST_VERSION >= 108600
#include <boost/process/v1.hpp>
namespace bp = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/env.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/group.hpp>
#include <boost/process/posix.hpp>
#include <boost/process/start_dir.hpp>
namespace bp = boost::process;
#endif

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/interrupt.hpp"

namespace envmatrix {
namespace {

using Clock = std::chrono::steady_clock;

struct Pipe {
  FileDescriptor reader;
  FileDescriptor writer;

  Pipe() {
    std::array<int, 2> ends = {};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw InfrastructureError("cannot create a pipe");
    reader = FileDescriptor(ends[0]);
    writer = FileDescriptor(ends[1]);
  }
};

}  // namespace

struct Process::Child {
  bp::group group;
  bp::child child;
};

Process::Process(const Command& command, int input, int output, int errors)
    : child_(std::make_unique<Child>()) {
  const std::optional<fs::path> program = find_program(command.argv.at(0));
  if (!program) throw InfrastructureError("cannot run " + command.argv[0] + ": not found");
  bp::environment env = boost::this_process::environment();
  for (const auto& [name, value] : command.env) env[name] = value;
  const fs::path folder = command.folder.empty() ? fs::current_path() : command.folder;

  // Boost.Process waits on a pipe that a fork in another thread could inherit.
  const std::lock_guard lock(spawn_mutex());
  std::error_code error;
  child_->child =
      bp::child(bp::exe = fs::absolute(*program).string(),
                bp::args = Strings(command.argv.begin() + 1, command.argv.end()), env,
                bp::start_dir = folder.string(), bp::posix::fd.bind(0, input),
                bp::posix::fd.bind(1, output), bp::posix::fd.bind(2, errors), child_->group, error);
  if (error) throw InfrastructureError("cannot run " + command.argv[0] + ": " + error.message());
}

Process::~Process() { stop(); }

bool Process::running() {
  std::error_code ignored;
  return child_->child.running(ignored);
}

void Process::stop() {
  std::error_code ignored;
  if (running()) kill(-child_->group.native_handle(), SIGTERM);
  const auto patience = Clock::now() + std::chrono::seconds(2);
  while (running() && Clock::now() < patience) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (child_->group.valid()) child_->group.terminate(ignored);
  if (running()) child_->child.wait(ignored);
}

int Process::exit_code() const {
  const int status = child_->child.native_exit_code();
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::mutex& spawn_mutex() {
  static std::mutex mutex;
  return mutex;
}

CommandResult run_command(const Command& command) {
  constexpr size_t output_limit = size_t{64} << 20U;
  constexpr size_t errors_limit = size_t{64} << 10U;
  Pipe input;
  Pipe output;
  Pipe errors;
  if (write(input.writer.get(), command.input.data(), command.input.size()) < 0) {
    throw InfrastructureError("cannot write to a pipe");
  }
  Process process(command, input.reader.get(), output.writer.get(), errors.writer.get());
  input.writer = FileDescriptor();
  output.writer = FileDescriptor();
  errors.writer = FileDescriptor();

  CommandResult result;
  TextTail output_text(output_limit);
  TextTail error_text(errors_limit);
  LineSplitter lines(command.on_output_line);
  std::array<pollfd, 2> pipes = {
      {{output.reader.get(), POLLIN, 0}, {errors.reader.get(), POLLIN, 0}}};
  std::string buffer(size_t{64} << 10U, '\0');
  const auto started = Clock::now();
  for (;;) {
    throw_if_interrupted();
    if (command.timeout && Clock::now() - started > *command.timeout) {
      result.timed_out = true;
      break;
    }
    // What the command left running must not hold the pipes open.
    const bool ended = !process.running();
    if (ended) process.stop();
    const bool open = pipes[0].fd >= 0 || pipes[1].fd >= 0;
    if (poll(pipes.data(), pipes.size(), ended ? 0 : open ? 50 : 1) <= 0) {
      if (ended) break;
      continue;
    }
    for (pollfd& pipe : pipes) {
      if (pipe.revents == 0) continue;
      const ssize_t got = read(pipe.fd, buffer.data(), buffer.size());
      const std::string_view piece(buffer.data(), static_cast<size_t>(std::max<ssize_t>(got, 0)));
      if (piece.empty()) {
        pipe.fd = -1;
      } else if (pipe.fd == errors.reader.get()) {
        error_text.add(piece);
      } else if (command.on_output_line) {
        lines.feed(piece);
      } else {
        output_text.add(piece);
      }
    }
  }
  lines.finish();
  process.stop();
  result.exit_code = process.exit_code();
  result.output = output_text.text();
  result.errors = error_text.text();
  return result;
}

}  // namespace envmatrix
