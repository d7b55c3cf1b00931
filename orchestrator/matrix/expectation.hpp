#pragma once

#include <optional>
#include <string>

#include "matrix/axes.hpp"

namespace envmatrix::matrix {

struct Expectation {
  std::string place;
  Values pattern;
  std::optional<Verdict> verdict = {};
  std::optional<Cause> cause = {};
  std::optional<Evidence> evidence = {};
};

Expectation read_expectation(const yaml::Document& document, const Axes& axes,
                             const yaml::Node& node);

// How the result differs from what was expected, if it does.
std::optional<std::string> breach(const Expectation& expectation, const CellResult& result);

}  // namespace envmatrix::matrix
