#include <array>

#include "checks.hpp"
#include "gpu.hpp"
#include "util/resources.hpp"

namespace probe {
namespace {

constexpr size_t block_size = 64;  // BLOCK_SIZE of kernels.cu
constexpr size_t elements = 1000;  // not a multiple of it, so that the bounds matter
constexpr size_t blocks = (elements + block_size - 1) / block_size;

std::vector<int> inputs() {
  std::vector<int> values(elements);
  for (size_t i = 0; i < elements; ++i) values[i] = static_cast<int>((i * 37) % 101);
  return values;
}

template <typename Item>
void launch_and_compare(api::Handle module, const char* name, const std::vector<Item>& expected) {
  api::Handle kernel = nullptr;
  driver().check(api::cuModuleGetFunction, &kernel, module, name);
  const DeviceArray<int> input(inputs());
  const DeviceArray<Item> output(std::vector<Item>(expected.size()));
  api::DevicePointer from = input.pointer();
  api::DevicePointer to = output.pointer();
  int length = elements;
  std::array<void*, 3> parameters = {&from, &to, &length};
  driver().check(api::cuLaunchKernel, kernel, unsigned{blocks}, 1U, 1U, unsigned{block_size}, 1U,
                 1U, 0U, nullptr, parameters.data(), nullptr);
  expect_values(output.read(), expected);
}

}  // namespace

void run_kernels(const std::string& image, const std::string& fallback) {
  std::vector<float> computed(elements);
  std::vector<int> sums(blocks);
  std::vector<int> bins(16);
  const std::vector<int> values = inputs();
  for (size_t i = 0; i < elements; ++i) {
    computed[i] = (static_cast<float>((values[i] * values[i]) - static_cast<int>(i)) * 0.5F) + 3.0F;
    sums[i / block_size] += values[i];
    ++bins[static_cast<size_t>(values[i]) % bins.size()];
  }

  api::Handle module = nullptr;
  const bool launched = step("first-launch", [&](Notes& notes) {
    use_gpu();
    if (fallback.empty()) {
      driver().check(api::cuModuleLoadData, &module, image.c_str());
    } else if (driver().call(api::cuModuleLoadData, &module, image.c_str()) != 0) {
      driver().check(api::cuModuleLoadData, &module, fallback.c_str());
      notes.facts["loaded"] = "ptx";
    }
    launch_and_compare(module, "arithmetic", computed);
  });
  if (launched &&
      step("shared-memory", [&](Notes&) { launch_and_compare(module, "block_sums", sums); })) {
    step("atomics", [&](Notes&) { launch_and_compare(module, "histogram", bins); });
  }
}

void check_kernels(const Arguments& /*none*/) {
  // The fatbin needs a driver as new as the toolkit that made it, and holds nothing before Turing.
  run_kernels(std::string(envmatrix::resource("kernels.fatbin")),
              std::string(envmatrix::resource("kernels.ptx")));
}

}  // namespace probe
