#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

#include "run/gpu_queue.hpp"

namespace envmatrix::run {

// Runs up to `jobs` tasks at once and, beside those, one task at a time on each GPU. A task may add
// further ones.
class Scheduler {
 public:
  Scheduler(size_t jobs, size_t gpus) : jobs_(jobs), queue_(gpus), gpus_(gpus) {}

  // What a task adds goes before what was waiting, so that results come early and their
  // environments can be let go.
  void add(std::function<void()> work);

  // Runs on one of these GPUs, as GpuQueue decides, and is told which.
  void add_on_gpu(const GpuChoice& choice, std::function<void(size_t gpu)> work);

  // Returns when all is done. If a task throws, none is started any more, and that is rethrown.
  void run();

 private:
  // Workers that take the same tasks.
  struct Lane {
    std::deque<std::function<void()>> tasks;
    std::condition_variable changed;
  };

  void serve(Lane& lane, std::optional<size_t> gpu);
  void assign_gpus();
  bool is_over() const { return unfinished_ == 0 || failure_; }

  size_t jobs_;
  std::mutex mutex_;
  GpuQueue queue_;
  std::vector<std::function<void(size_t)>> gpu_tasks_;  // by their number in the queue
  Lane plain_;
  std::vector<Lane> gpus_;
  bool started_ = false;
  size_t unfinished_ = 0;
  std::exception_ptr failure_;
};

}  // namespace envmatrix::run
