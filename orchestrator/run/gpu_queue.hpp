#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace envmatrix::run {

using GpuNumbers = std::vector<size_t>;

// The GPUs that can take a task, and those among them that have its image already. Both ascending.
struct GpuChoice {
  GpuNumbers eligible;
  GpuNumbers preferred = {};

  auto operator<=>(const GpuChoice&) const = default;
};

// Decides which waiting task a free GPU gets. It knows neither threads nor time.
class GpuQueue {
 public:
  struct Assignment {
    size_t task;
    size_t gpu;
  };

  explicit GpuQueue(size_t gpus) : busy_(gpus), demand_(gpus) {}

  // Tasks are numbered in the order of their coming.
  void add(size_t task, const GpuChoice& choice);
  void release(size_t gpu) { busy_.at(gpu) = false; }

  // No GPU stays free beside a task that it can take. First goes the task with the fewest GPUs to
  // choose from, since the others can still go elsewhere; then one whose image is there already;
  // then the oldest. It gets the GPU that the other tasks need least.
  std::optional<Assignment> next();

 private:
  std::optional<size_t> least_needed(const GpuNumbers& gpus) const;
  void add_demand(const GpuChoice& choice, double tasks);

  std::map<GpuChoice, std::deque<size_t>> waiting_;
  std::vector<bool> busy_;
  std::vector<double> demand_;  // each waiting task, shared out among its GPUs
};

}  // namespace envmatrix::run
