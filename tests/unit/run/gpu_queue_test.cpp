#include "run/gpu_queue.hpp"

#include <queue>
#include <random>

#include "expectations.hpp"

namespace envmatrix::run {
namespace {

TEST(GpuQueue, TheTaskWithFewestChoicesGoesFirst) {
  GpuQueue queue(2);
  queue.add(0, {{0, 1}});
  queue.add(1, {{0}});
  EXPECT_EQ(queue.next().value().task, 1U);
  EXPECT_EQ(queue.next().value().gpu, 1U);
  EXPECT_FALSE(queue.next());
}

TEST(GpuQueue, AGpuWithTheImageIsPreferredButNoneStaysIdle) {
  GpuQueue queue(2);
  queue.add(0, {{0, 1}, {1}});
  queue.add(1, {{0, 1}, {1}});
  EXPECT_EQ(queue.next().value().gpu, 1U);
  EXPECT_EQ(queue.next().value().gpu, 0U);
}

struct SimulatedCell {
  GpuChoice choice;
  double seconds;
};

// 100 GPUs: 10 models in 5 architectures, on 2 drivers. A cell asks for a model, an architecture,
// or either of these on one driver, and its image is on a third of the GPUs.
std::vector<SimulatedCell> random_cells(std::mt19937& random) {
  std::vector<SimulatedCell> cells(10'000);
  std::lognormal_distribution seconds(4.0, 0.7);
  for (SimulatedCell& cell : cells) {
    const size_t width = random() % 2 == 0 ? 10 : 20;
    const size_t first = random() % (100 / width) * width;
    const size_t driver = random() % 4;
    const size_t holders = random() % 3;
    for (size_t gpu = first; gpu < first + width; ++gpu) {
      if (driver < 2 && gpu % 2 != driver) continue;
      cell.choice.eligible.push_back(gpu);
      if (gpu % 3 == holders) cell.choice.preferred.push_back(gpu);
    }
    cell.seconds = seconds(random);
  }
  return cells;
}

double finish_time(const std::vector<SimulatedCell>& cells) {
  GpuQueue queue(100);
  for (size_t i = 0; i < cells.size(); ++i) queue.add(i, cells[i].choice);
  using Ending = std::pair<double, size_t>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> running;
  size_t started = 0;
  for (double now = 0;; running.pop()) {
    for (; const auto next = queue.next(); ++started)
      running.emplace(now + cells[next->task].seconds, next->gpu);
    if (running.empty()) {
      EXPECT_EQ(started, cells.size());
      return now;
    }
    now = running.top().first;
    queue.release(running.top().second);
  }
}

TEST(GpuQueue, AHundredGpusFinishWithinATenthOfTheIdeal) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  const std::vector<SimulatedCell> cells = random_cells(random);
  double work = 0;
  for (const SimulatedCell& cell : cells) work += cell.seconds;
  const double ratio = finish_time(cells) / (work / 100);
  RecordProperty("ratio", std::to_string(ratio));
  EXPECT_LT(ratio, 1.1);
}

}  // namespace
}  // namespace envmatrix::run
