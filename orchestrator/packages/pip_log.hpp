#pragma once

#include <string>
#include <string_view>

#include "model/result.hpp"

namespace envmatrix::packages {

// Follows pip's debug log, which alone tells a package that does not exist from an index that did
// not answer: its error message is the same for both.
class PipLog {
 public:
  void add_line(std::string_view line);

  // Why pip failed: `no-build`, `build-failed`, or `not-tested` for an infrastructure failure.
  Finding failure(std::string_view errors, const std::string& python) const;

  bool conflict() const { return conflict_; }

  // The wheels that pip looked at, and those of them that it took from this host.
  const Strings& wheels() const { return wheels_; }
  const Strings& local_wheels() const { return local_wheels_; }

 private:
  Strings wheels_;
  Strings local_wheels_;
  Strings source_archives_;
  std::string unanswered_;
  Strings demands_;  // that conflict
  bool conflict_ = false;
};

}  // namespace envmatrix::packages
