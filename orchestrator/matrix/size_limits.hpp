#pragma once

#include "model/result.hpp"
#include "yaml/document.hpp"

namespace envmatrix::matrix {

// Each cell has its own copy of its values, environment and checks, so a small file can stand for
// a vast matrix. These refuse it before it is made, pointing at `node`.
class SizeLimits {
 public:
  explicit SizeLimits(const yaml::Document& document) : document_(document) {}

  void add_value(const yaml::Node& node, const std::string& axis, const std::string& value);
  // Of what has been added, with `more` bytes besides in each cell.
  void check(const yaml::Node& node, size_t cells, size_t more = 0) const;
  // Each is held against each cell.
  void check_patterns(const yaml::Node& node, size_t cells, size_t patterns) const;

  // The node's bytes, once every ${name} in it is filled in.
  size_t filled_weight(const yaml::Node& node) const;

 private:
  const yaml::Document& document_;
  std::map<std::string, size_t> longest_;  // value of each axis
};

}  // namespace envmatrix::matrix
