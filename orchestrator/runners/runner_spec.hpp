#pragma once

#include <cstdint>

#include "kubernetes/settings.hpp"

namespace envmatrix::runners {

// The default engine's name in results.
inline const std::string local_runner = "docker";

struct RunnerSpec {
  enum class Kind : uint8_t { local, address, context, podman, kubernetes, apptainer };

  std::string name = local_runner;
  Kind kind = Kind::local;
  std::string address = {};  // or the Docker context's name
  fs::path certificates = {};
  fs::path ssh_config = {};
  std::optional<bool> shared_files = {};
  kubernetes::ClusterSettings cluster = {};
};

struct RunnerChoice {
  Strings names;         // of --runner: addresses too
  std::string file;      // of --runners
  std::string registry;  // for each cluster that names none
};

// Those that are named, or else all of the runners file. Empty for the default. Throws InputError.
std::vector<RunnerSpec> choose_runners(const RunnerChoice& choice);

}  // namespace envmatrix::runners
