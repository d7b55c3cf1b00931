#pragma once

#include "model/environment.hpp"
#include "yaml/document.hpp"

namespace envmatrix::matrix {

inline constexpr std::chrono::minutes default_timeout{10};

// The node's `timeout`, or the default.
std::chrono::milliseconds read_timeout(const yaml::Document& document, const yaml::Node& node);

// One entry of `checks`; `number` counts from 1.
UserCheck read_check(const yaml::Document& document, const yaml::Node& node, size_t number);

}  // namespace envmatrix::matrix
