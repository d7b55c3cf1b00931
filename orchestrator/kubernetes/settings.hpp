#pragma once

#include <chrono>
#include <map>

#include "util/files.hpp"
#include "util/text.hpp"

namespace envmatrix::kubernetes {

using Labels = std::map<std::string, std::string>;

// As in a pod's spec, where an empty field stands for any.
struct Toleration {
  std::string key;
  std::optional<std::string> value = {};
  std::string effect = {};
};

// What a runners file says of a cluster. docs/runners.md explains each.
struct ClusterSettings {
  fs::path kubeconfig = {};
  std::string context = {};
  std::string space = {};
  std::string registry = {};
  std::string runtime_class = {};
  std::vector<Toleration> tolerations = {{"nvidia.com/gpu"},
                                         {"sku", "gpu"}};  // the second is AKS's
  Strings pull_secrets = {};
  Labels node_selector = {};
  Labels resources = {};
  size_t jobs = 8;
  std::chrono::milliseconds patience = std::chrono::minutes(5);
};

}  // namespace envmatrix::kubernetes
