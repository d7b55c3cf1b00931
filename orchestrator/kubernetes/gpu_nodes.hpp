#pragma once

#include "kubernetes/settings.hpp"
#include "model/target.hpp"

namespace envmatrix::kubernetes {

// GPUs that are alike, on however many nodes.
struct GpuPool {
  Device device;
  size_t count = 0;
  std::string resource;  // that a pod asks for
  Labels selector;       // that leads to these nodes
};

struct NodeSurvey {
  std::vector<GpuPool> pools;
  std::vector<GpuPool> down;  // on nodes that are not ready
  Strings passed_over;        // nodes with GPUs, each with the reason
};

// Adds a page of a NodeList, by the labels of GPU feature discovery, or else by the cloud's.
void survey_nodes(const std::string& page, const ClusterSettings& settings, NodeSurvey& survey);

}  // namespace envmatrix::kubernetes
