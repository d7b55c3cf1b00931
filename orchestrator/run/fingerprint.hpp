#pragma once

#include "model/environment.hpp"
#include "util/once.hpp"

namespace envmatrix::run {

// Digests of cells. Any thread may use it.
class Fingerprints {
 public:
  // `settings` are those of the run that bear on every cell.
  explicit Fingerprints(std::string settings) : settings_(std::move(settings)) {}

  // Of all that the matrix says of the cell, with the files of its checks.
  std::string definition(const Cell& cell);
  // Of that, and of what it met: the environment, the GPUs that could take it, and this program.
  // Empty where part of it lies outside any digest.
  static std::string of_run(const Cell& cell, const std::string& definition,
                            const Strings& circumstances);

 private:
  std::string settings_;
  OncePerKey<std::string> files_;
};

}  // namespace envmatrix::run
