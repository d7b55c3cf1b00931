#pragma once

#include "model/environment.hpp"

namespace envmatrix::run {

// Hides the passwords and tokens of addresses, and the values of an environment's variables and
// build arguments whose names mark them as secret.
class Secrets {
 public:
  explicit Secrets(const Environment& environment);

  // Values that differed still do.
  Values hidden(const Values& values) const;
  void hide(CellResult& result) const;

 private:
  void hide(std::string& text) const;

  Strings secrets_;
};

}  // namespace envmatrix::run
