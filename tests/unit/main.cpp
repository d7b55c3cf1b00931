#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char** argv) {
  setenv("RC_PARAMS", "seed=20190401 max_success=300", 0);
  // With no pip to ask, the catalog answers whatever this machine's settings are.
  setenv("PATH", "/nonexistent", 1);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
