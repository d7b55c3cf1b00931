#pragma once

#include <deque>

#include "matrix/matrix.hpp"
#include "run/run_settings.hpp"
#include "runners/fleet.hpp"

namespace envmatrix::run {

// One way to one GPU. Two runners may lead to the same.
struct GpuSlot {
  runners::Runner* runner;
  Device device;
  size_t gpu;  // the scheduler's number for it
};

using GpuSlots = std::vector<const GpuSlot*>;

struct PlacedCell {
  Cell cell;
  GpuSlots slots = {};                               // that can measure it
  std::optional<Finding> settled = {};               // its answer, if that needs no environment
  std::string unserved = "no such GPU is attached";  // why there are no slots
};

// Finds the GPUs that can measure each cell.
class Placer {
 public:
  Placer(const matrix::Matrix& matrix, runners::Fleet& fleet, const RunSettings& settings,
         Progress& progress)
      : matrix_(matrix), fleet_(fleet), settings_(settings), progress_(progress) {}

  // Several for `local`: one for each kind of GPU.
  std::vector<PlacedCell> place(const Cell& cell);

  size_t gpu_count() const { return gpu_numbers_.size(); }

 private:
  struct Site {
    std::deque<GpuSlot> slots;
    std::vector<Device> lost;                   // that it had when it last worked
    std::map<std::string, GpuSlots> by_target;  // since matching names is slow
  };

  void survey(const runners::RunnerList& runners);
  void announce(runners::Runner& runner) const;
  const GpuSlots& slots_for(runners::Runner& runner, const Target& target);
  void add_slot(const Cell& cell, const GpuSlot& slot, std::vector<PlacedCell>& placed) const;
  void add_lost(const Cell& cell, const runners::RunnerList& runners,
                std::vector<PlacedCell>& placed) const;
  std::optional<Finding> outage(const Cell& cell, const runners::RunnerList& runners);
  std::optional<Finding> local_outage(const Cell& cell, const runners::GpuSearch& found);

  const matrix::Matrix& matrix_;
  runners::Fleet& fleet_;
  const RunSettings& settings_;
  Progress& progress_;
  std::map<runners::Runner*, Site> sites_;
  std::map<std::string, size_t> gpu_numbers_;
  Strings warned_;
};

// The finding, with the runner's name in it.
Finding blamed_on(const runners::Runner& runner, Finding finding);

}  // namespace envmatrix::run
