#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/target.hpp"

namespace envmatrix::verdict {

// What the NVIDIA container toolkit holds a requirement against.
struct RequirementFacts {
  Version cuda;  // the driver's
  Version driver;
  ComputeCapability gpu;

  // The brands that the driver might report: a name does not always decide.
  std::vector<std::string_view> brands;
};

enum class Requirement : uint8_t { met, not_met, depends_on_brand, invalid };

// An NVIDIA_REQUIRE_* value: alternatives between spaces, each of terms between commas.
Requirement evaluate_requirement(std::string_view expression, const RequirementFacts& facts);

std::vector<std::string_view> possible_brands(const Gpu& gpu);

}  // namespace envmatrix::verdict
