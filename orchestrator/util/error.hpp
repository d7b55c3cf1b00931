#pragma once

#include <stdexcept>

namespace envmatrix {

// The user's command or file is wrong. Exit 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The engine, the network, the disk or the host failed. Exit 3, and never a verdict on an
// environment.
class InfrastructureError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A problem whose fix is known. Its message holds both.
class FixableError : public InfrastructureError {
 public:
  FixableError(const std::string& problem, const std::string& fix)
      : InfrastructureError(problem + ". " + fix), problem_size_(problem.size()) {}

  std::string problem() const { return {what(), problem_size_}; }
  std::string fix() const { return what() + problem_size_ + 2; }

 private:
  size_t problem_size_;
};

// Ctrl-C. Not a runtime_error, so that it passes the handlers that turn an error into a cell.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace envmatrix
