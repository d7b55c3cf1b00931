#include "run/scheduler.hpp"

#include <thread>
#include <utility>

#include "util/interrupt.hpp"

namespace envmatrix::run {

void Scheduler::add(std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  ++unfinished_;
  plain_.tasks.insert(started_ ? plain_.tasks.begin() : plain_.tasks.end(), std::move(work));
  plain_.changed.notify_one();
}

void Scheduler::add_on_gpu(const GpuChoice& choice, std::function<void(size_t)> work) {
  const std::lock_guard lock(mutex_);
  ++unfinished_;
  queue_.add(gpu_tasks_.size(), choice);
  gpu_tasks_.push_back(std::move(work));
  assign_gpus();
}

void Scheduler::assign_gpus() {
  while (const std::optional<GpuQueue::Assignment> next = queue_.next()) {
    Lane& lane = gpus_[next->gpu];
    lane.tasks.emplace_back(
        [work = std::exchange(gpu_tasks_[next->task], nullptr), gpu = next->gpu] { work(gpu); });
    lane.changed.notify_one();
  }
}

void Scheduler::serve(Lane& lane, std::optional<size_t> gpu) {
  std::unique_lock lock(mutex_);
  for (;;) {
    lane.changed.wait(lock, [&] { return is_over() || !lane.tasks.empty(); });
    if (is_over()) return;
    std::function<void()> work = std::move(lane.tasks.front());
    lane.tasks.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      throw_if_interrupted();
      std::exchange(work, nullptr)();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    --unfinished_;
    if (gpu) {
      queue_.release(*gpu);
      assign_gpus();
    }
    if (!is_over()) continue;
    plain_.changed.notify_all();
    for (Lane& other : gpus_) other.changed.notify_all();
  }
}

void Scheduler::run() {
  started_ = true;
  {
    std::vector<std::jthread> workers;
    workers.reserve(jobs_ + gpus_.size());
    for (size_t i = 0; i < jobs_; ++i)
      workers.emplace_back([this] { serve(plain_, std::nullopt); });
    for (size_t gpu = 0; gpu < gpus_.size(); ++gpu)
      workers.emplace_back([this, gpu] { serve(gpus_[gpu], gpu); });
  }
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace envmatrix::run
