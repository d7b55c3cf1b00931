#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "model/check_report.hpp"
#include "model/environment.hpp"
#include "model/inventory.hpp"
#include "util/tar_writer.hpp"

namespace envmatrix::runners {

// See probes/plan.hpp for "@probe" and "@home".
struct PlannedCheck {
  std::string name;
  Strings argv;
  std::chrono::milliseconds limit;
  bool needs_gpu = false;
  Variables env = {};
  std::string folder = {};
  bool vital = false;
  bool from_matrix = false;
  std::vector<Copy> files = {};                         // for its folder
  std::map<std::string, std::string> attachments = {};  // contents by name, for the probe's home

  // The report of a check that has not run, for this reason.
  CheckReport unrun(std::string reason) const {
    return {name, from_matrix, limit, std::move(reason)};
  }
};

using Plan = std::vector<PlannedCheck>;

// The check that only lists the GPUs.
Plan discovery_plan();

std::string plan_json(const Plan& plan);

// The probe's home: itself, its scripts, the plan, and the folders and files of the checks.
TarContents probe_home(const Plan& plan);
inline const std::string probe_name = "envmatrix-probe";
inline const std::string plan_name = "plan.json";
inline const std::string container_home = "/.envmatrix";

// The files of checks that work outside the probe's home, each with its absolute path there.
std::vector<Copy> files_elsewhere(const Plan& plan);

// Beyond this the probe itself has hung.
std::chrono::milliseconds total_limit(const Plan& plan);

struct ProbeEnd {
  int exit_code = 0;
  bool timed_out = false;
  bool out_of_memory = false;  // the host's, never the GPU's
  bool kept_entrypoint = false;
  std::string errors = {};
};

// Turns the probe's output into a report for each check of its plan.
class ProbeReader {
 public:
  explicit ProbeReader(const Plan& plan);
  void add_line(std::string_view line);

  // Throws InfrastructureError if the probe did not come to its end.
  std::vector<CheckReport> finish(const ProbeEnd& end);

 private:
  std::vector<CheckReport> reports_;
  bool done_ = false;
  bool garbled_ = false;
};

}  // namespace envmatrix::runners
