#include "run/gpu_queue.hpp"

#include <tuple>

namespace envmatrix::run {

void GpuQueue::add(size_t task, const GpuChoice& choice) {
  waiting_[choice].push_back(task);
  add_demand(choice, 1);
}

void GpuQueue::add_demand(const GpuChoice& choice, double tasks) {
  for (const size_t gpu : choice.eligible)
    demand_.at(gpu) += tasks / static_cast<double>(choice.eligible.size());
}

std::optional<size_t> GpuQueue::least_needed(const GpuNumbers& gpus) const {
  std::optional<size_t> best;
  for (const size_t gpu : gpus) {
    if (!busy_[gpu] && (!best || demand_[gpu] < demand_[*best])) best = gpu;
  }
  return best;
}

std::optional<GpuQueue::Assignment> GpuQueue::next() {
  auto best = waiting_.end();
  std::tuple<size_t, bool, size_t> best_rank;
  size_t best_gpu = 0;
  for (auto line = waiting_.begin(); line != waiting_.end(); ++line) {
    const auto& [choice, tasks] = *line;
    const std::optional<size_t> preferred = least_needed(choice.preferred);
    const std::optional<size_t> gpu = preferred ? preferred : least_needed(choice.eligible);
    const std::tuple rank(choice.eligible.size(), !preferred, tasks.front());
    if (!gpu || (best != waiting_.end() && best_rank < rank)) continue;
    best = line;
    best_rank = rank;
    best_gpu = *gpu;
  }
  if (best == waiting_.end()) return std::nullopt;
  const Assignment assignment = {best->second.front(), best_gpu};
  busy_[best_gpu] = true;
  add_demand(best->first, -1);
  best->second.pop_front();
  if (best->second.empty()) waiting_.erase(best);
  return assignment;
}

}  // namespace envmatrix::run
