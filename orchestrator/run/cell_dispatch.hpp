#pragma once

#include "run/cell_run.hpp"
#include "run/placement.hpp"
#include "run/scheduler.hpp"

namespace envmatrix::run {

// Sends a cell's checks to a runner and, if that ends in `error`, to the next one that can take it.
class CellDispatch {
 public:
  CellDispatch(runners::Fleet& fleet, Scheduler& scheduler, Progress& progress, int retries)
      : fleet_(fleet), scheduler_(scheduler), progress_(progress), retries_(retries) {}

  struct Work {
    const PlacedCell& placed;
    std::shared_ptr<ReadyEnvironment> ready;
    std::function<void(CellResult)> finish;
  };

  void send(const Work& work);

 private:
  void measure(const Work& work, const GpuSlots& slots);
  void check_without_gpu(const Work& work);
  CellResult run_on(const Work& work, const Placement& placement);

  runners::Fleet& fleet_;
  Scheduler& scheduler_;
  Progress& progress_;
  int retries_;
};

}  // namespace envmatrix::run
