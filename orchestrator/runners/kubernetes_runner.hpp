#pragma once

#include <atomic>
#include <semaphore>
#include <set>

#include "kubernetes/job.hpp"
#include "runners/job_manifest.hpp"
#include "util/once.hpp"

namespace envmatrix {

// Runs the probe in a Job, which the cluster places. A device's index is that of its pool.
class KubernetesRunner : public Runner {
 public:
  KubernetesRunner(std::string name, ClusterSettings settings, Progress& progress);

  std::optional<std::string> why_unfit(const Environment& environment) const override;
  JobOutcome run(const Job& job) override;
  void check_alive() override;
  std::string description() override;
  size_t remove_leftovers() override { return remove_dead_jobs(cluster_); }

 private:
  struct Attempt {
    PodState pod;
    std::string log;
  };

  // How a pod names its image: by its registry's digest, by that of a pushed copy, or by its tag.
  enum class Route : uint8_t { pinned, pushed, named };

  GpuSearch search() override;
  std::vector<Route> routes_for(const ImageSource& image);
  std::string reference_for(const ImageSource& image, Route route);
  bool is_same_image(const ImageSource& image, const std::string& in_pod);
  std::string pushed(const ImageSource& image);
  bool note(const JobPlace& place, const PodState& pod);
  PodState wait_for(ClusterJob& running, const JobPlace& place, std::chrono::milliseconds limit);
  Attempt attempt(const Job& job, const std::string& image);
  JobOutcome outcome_of(const Job& job, const std::string& image, const Attempt& attempt);

  ClusterSettings settings_;
  Progress& progress_;
  Cluster cluster_;
  NodeSurvey survey_;
  OncePerKey<std::string> pushed_;
  OncePerKey<bool> published_;
  OncePerKey<std::string> config_digests_;
  std::counting_semaphore<> in_flight_;
  std::atomic<bool> gone_ = false;
  std::mutex mutex_;
  std::set<const GpuPool*> full_;                 // whose last pod found no node
  std::map<std::string, const GpuPool*> placed_;  // the Jobs that have a node
};

}  // namespace envmatrix
