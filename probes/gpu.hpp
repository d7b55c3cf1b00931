#pragma once

#include <vector>

#include "library.hpp"

namespace probe {

// libcuda.so.1, not yet initialised. Throws a "no-driver" Failure.
const Library& driver();

// Its folder, if the loader does not find it there by name; otherwise empty.
const std::string& unlisted_driver_folder();

// Makes the first GPU's primary context current: the one that cudart and the libraries use too.
void use_gpu();

// Of the first GPU, as 86.
int compute_capability(int ordinal = 0);

// Waits for the GPU, which is when a failed kernel shows.
void synchronize();

template <typename Item>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<Item>& values) : count_(values.size()) {
    driver().check(api::cuMemAlloc_v2, &pointer_, count_ * sizeof(Item));
    driver().check(api::cuMemcpyHtoD_v2, pointer_, values.data(), count_ * sizeof(Item));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() {
    if (free_ != nullptr) free_(pointer_);
  }

  api::DevicePointer pointer() const { return pointer_; }

  // As the libraries take it; not to be read on the host.
  Item* address() const { return __builtin_bit_cast(Item*, pointer_); }

  std::vector<Item> read() const {
    synchronize();
    std::vector<Item> values(count_);
    driver().check(api::cuMemcpyDtoH_v2, values.data(), pointer_, count_ * sizeof(Item));
    return values;
  }

 private:
  int (*free_)(api::DevicePointer) = driver().find(api::cuMemFree_v2);
  api::DevicePointer pointer_ = 0;
  size_t count_;
};

}  // namespace probe
