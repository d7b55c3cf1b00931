#pragma once

#include "runners/host_runner.hpp"
#include "runners/runner_spec.hpp"

namespace envmatrix::runners {

using RunnerList = std::vector<Runner*>;

// The runners of one command. None is reached before it is needed.
class Fleet {
 public:
  Fleet(const std::vector<RunnerSpec>& specs, const fs::path& cache_folder, Progress& progress);

  // Whether the user chose none, so that there is the local engine alone.
  bool is_default() const { return is_default_; }

  const RunnerList& listed() const { return listed_; }
  // These two serve also where they are not listed.
  Runner& local() const { return *local_; }
  Runner& host() { return host_; }

  // This host for a `path`, Apptainer for a .sif, and else the listed ones.
  RunnerList runners_for(const Environment& environment);

  // The listed engines, and then the local one.
  std::vector<docker::Engine*> engines() const;

  // Quietly passes over the runners that do not answer.
  void remove_leftovers();

 private:
  Runner* add(const RunnerSpec& spec);

  fs::path cache_folder_;
  Progress& progress_;
  bool is_default_;
  HostRunner host_;
  std::vector<std::unique_ptr<Runner>> owned_;
  RunnerList listed_;
  Runner* local_ = nullptr;
  Runner* apptainer_ = nullptr;
};

// Has them all look for their GPUs at once.
void search_together(const RunnerList& runners);

}  // namespace envmatrix::runners
