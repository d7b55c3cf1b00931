#pragma once

#include <string>

#include "stack/stack.hpp"

namespace envmatrix {

// One environment on one named GPU: what every rule is asked about.
struct Question {
  const Stack& stack;
  const Gpu& gpu;
  std::optional<Version> driver;
};

// Which build of the framework, or which toolkit, serves this GPU.
std::string fix_by_newer_build(const Question& question);
std::string fix_by_older_build(const Question& question);

// The flags, and the toolkit that they need.
std::string fix_by_rebuilding(const Question& question, const Subject& subject);

// A newer driver, and a way that leaves the driver alone where there is one.
std::string fix_by_driver(const Question& question, const Version& lowest);

std::string fix_by_installing(const Stack& stack, const std::string& soname);

}  // namespace envmatrix
