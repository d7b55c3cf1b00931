#pragma once

#include <functional>
#include <mutex>

#include "kubernetes/kubeconfig.hpp"

namespace envmatrix::kubernetes {

class ClusterRefusal : public HttpRefusal {
 public:
  using HttpRefusal::HttpRefusal;
};

struct ClusterRequest {
  std::string method;
  std::string path;  // "{namespace}" is filled in
  QueryParameters query = {};
  std::string json = {};
  OnInterrupt on_interrupt = OnInterrupt::stop;
};

// A Kubernetes API server. The kubeconfig is first read when it is first needed, and any thread may
// use it. Everything throws InfrastructureError, after retrying what may pass.
class Cluster {
 public:
  // Each may be empty: see find_cluster. The namespace is then the context's.
  Cluster(fs::path kubeconfig, std::string context, std::string space);

  ClusterAccess access();

  // Throws ClusterRefusal for a status of 300 or more.
  std::string call(const ClusterRequest& request);

  // Hands on the JSON of each page of a collection.
  void list(const std::string& path, QueryParameters query,
            const std::function<void(const std::string& page)>& on_page);

 private:
  HttpRequest prepare(const ClusterRequest& request);
  void forget_credentials();

  fs::path kubeconfig_;
  std::string context_;
  std::string space_;
  std::mutex mutex_;
  std::optional<ClusterAccess> access_;
};

}  // namespace envmatrix::kubernetes
