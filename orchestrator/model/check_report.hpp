#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace envmatrix {

// One step of a built-in check, as the probe reported it.
struct Step {
  std::string name;
  std::optional<CheckStatus> status;  // nothing if it started and never ended
  double seconds = 0;
  std::string subject = {};
  std::string detail = {};
  std::string fault = {};
  std::map<std::string, std::string> facts = {};

  std::string fact(const std::string& key) const {
    return facts.contains(key) ? facts.at(key) : "";
  }
};

// What happened to one check. Facts only: verdict/ judges them.
struct CheckReport {
  std::string name;
  bool from_matrix = false;
  std::chrono::milliseconds limit{};
  std::optional<std::string> not_run = {};  // why, if it was not
  int exit_code = 0;
  int signal = 0;
  bool timed_out = false;
  bool jit_seen = false;       // the driver compiled PTX meanwhile
  bool out_of_memory = false;  // its container ran out of the host's
  double seconds = 0;
  std::vector<Step> steps = {};
  std::string matches = {};  // the lines of all its output that hold an error signature
  std::string output = {};   // its start and end
};

// The GPUs that a `device` check listed.
std::vector<Device> devices_in(const CheckReport& report);

}  // namespace envmatrix
