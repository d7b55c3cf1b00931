#pragma once

#include <map>
#include <optional>

#include "util/files.hpp"
#include "util/http.hpp"

namespace envmatrix::kubernetes {

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string api_version;
  Strings argv;
  std::map<std::string, std::string> env = {};
  std::string install_hint = {};
  bool wants_cluster = false;
};

// How to reach a cluster, and as whom.
struct ClusterAccess {
  std::string server;
  std::string space = "default";  // the namespace
  TlsSettings tls = {};
  std::string proxy = {};
  std::string token = {};
  fs::path token_file = {};
  std::optional<ExecPlugin> plugin = {};
  Strings headers = {};
};

// From `file`, or else as kubectl finds it: the files of KUBECONFIG, ~/.kube/config, and then the
// account of the pod that this runs in. An empty `context` is the current one. Throws
// InfrastructureError.
ClusterAccess find_cluster(const fs::path& file, const std::string& context);

}  // namespace envmatrix::kubernetes
