#pragma once

#include "runners/host_runner.hpp"
#include "util/once.hpp"

namespace envmatrix::runners {

// Runs the probe with Apptainer, on the GPUs that this host allots. An image that is not a .sif is
// made into one, which is kept in the cache.
class ApptainerRunner : public Runner {
 public:
  ApptainerRunner(std::string name, HostRunner& host, fs::path cache_folder, Progress& progress)
      : Runner(std::move(name)),
        host_(host),
        cache_folder_(std::move(cache_folder)),
        progress_(progress) {}

  std::optional<std::string> why_unfit(const Environment& environment) const override;
  bool holds(const docker::ImageSource& image) override { return fs::exists(sif_of(image)); }
  JobOutcome run(const Job& job) override;
  std::string description() override;

 private:
  GpuSearch search() override;
  fs::path sif_of(const docker::ImageSource& image) const;
  void convert(const docker::ImageSource& image) const;

  HostRunner& host_;
  fs::path cache_folder_;
  Progress& progress_;
  OncePerKey<bool> converted_;
};

}  // namespace envmatrix::runners
