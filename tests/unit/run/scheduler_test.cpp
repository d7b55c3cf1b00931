#include "run/scheduler.hpp"

#include <atomic>
#include <latch>
#include <thread>

#include "expectations.hpp"

namespace envmatrix::run {
namespace {

TEST(Scheduler, JobsAndGpusAllWorkAtOnce) {
  Scheduler scheduler(2, 2);
  std::latch all_running(4);
  for (int i = 0; i < 2; ++i) {
    scheduler.add([&] { all_running.arrive_and_wait(); });
    scheduler.add_on_gpu({{0, 1}}, [&](size_t) { all_running.arrive_and_wait(); });
  }
  scheduler.run();
  EXPECT_TRUE(all_running.try_wait());
}

TEST(Scheduler, EachGpuRunsOneTaskAtATimeAndOnlyThoseThatAskForIt) {
  Scheduler scheduler(4, 2);
  std::atomic<int> running = 0;
  std::atomic<int> done = 0;
  const auto measure = [&](size_t gpu) {
    EXPECT_EQ(gpu, 1U);
    EXPECT_EQ(++running, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --running;
    ++done;
  };
  for (int i = 0; i < 30; ++i) scheduler.add([&] { scheduler.add_on_gpu({{1}}, measure); });
  scheduler.run();
  EXPECT_EQ(done, 30);
}

TEST(Scheduler, ATaskMayMoveItselfToAnotherGpu) {
  constexpr size_t gpus = 16;
  Scheduler scheduler(4, gpus);
  std::vector<int> done(gpus);  // each is touched by one GPU alone, so a race is the scheduler's
  for (size_t task = 0; task < 100 * gpus; ++task) {
    scheduler.add([&, task] {
      const size_t last = task % gpus;
      scheduler.add_on_gpu({{0, 1, 2}}, [&, last](size_t) {
        scheduler.add_on_gpu({{last}}, [&](size_t gpu) { ++done[gpu]; });
      });
    });
  }
  scheduler.run();
  EXPECT_THAT(done, testing::Each(100));
}

TEST(Scheduler, AnInterruptStartsNothingMore) {
  Scheduler scheduler(1, 0);
  scheduler.add([] { throw Interrupted(); });
  scheduler.add([] { ADD_FAILURE() << "started after the interrupt"; });
  EXPECT_THROW(scheduler.run(), Interrupted);
}

}  // namespace
}  // namespace envmatrix::run
