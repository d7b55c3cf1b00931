#include "docker/pull_watch.hpp"

#include "expectations.hpp"

namespace envmatrix::docker {
namespace {

PullWatch::Clock::time_point second(int count) {
  return PullWatch::Clock::time_point(std::chrono::seconds(count));
}

EngineEvent layer(const std::string& id, const std::string& status, uint64_t bytes = 0) {
  EngineEvent event;
  event.id = id;
  event.status = status;
  event.current = bytes;
  return event;
}

TEST(PullWatch, RepeatedReportsOfTheSameBytesAreAStall) {
  PullWatch watch(PullWatch::Start::waiting, second(0));
  for (int now = 0; now < 50; ++now) watch.observe(layer("a", "Downloading", 7), second(now));
  EXPECT_NO_THROW(watch.check(second(44)));
  EXPECT_THROW(watch.check(second(50)), PullStalled);
}

TEST(PullWatch, ASlowDownloadIsNone) {
  PullWatch watch(PullWatch::Start::waiting, second(0));
  watch.observe(layer("b", "Waiting"), second(0));
  for (int now = 0; now < 4000; now += 40) {
    EXPECT_NO_THROW(watch.check(second(now)));
    watch.observe(layer("a", "Downloading", now), second(now));
  }
}

TEST(PullWatch, UnpackingMayBeSilentForLong) {
  PullWatch watch(PullWatch::Start::waiting, second(0));
  watch.observe(layer("a", "Extracting"), second(1));
  EXPECT_NO_THROW(watch.check(second(600)));
}

TEST(PullWatch, APullWaitsForTheRegistryFromItsStartAndABuildDoesNot) {
  EXPECT_THROW(PullWatch(PullWatch::Start::waiting, second(0)).check(second(60)), PullStalled);
  PullWatch build(PullWatch::Start::idle, second(0));
  EXPECT_NO_THROW(build.check(second(600)));
  build.observe(layer("a", "Downloading"), second(600));
  EXPECT_THROW(build.check(second(660)), PullStalled);
  EngineEvent step;
  step.output = "Step 2/2 : RUN make";
  build.observe(step, second(660));
  EXPECT_NO_THROW(build.check(second(6000)));
}

}  // namespace
}  // namespace envmatrix::docker
