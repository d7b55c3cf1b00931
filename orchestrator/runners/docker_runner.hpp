#pragma once

#include "docker/container.hpp"
#include "runners/runner.hpp"
#include "util/once.hpp"

namespace envmatrix::runners {

// Whether a path of this host means the same on the engine's.
enum class HostFiles : uint8_t { shared, apart };

// Runs the probe in a container of the environment's image, which is left unchanged.
class DockerRunner : public Runner {
 public:
  DockerRunner(std::string name, std::function<docker::Endpoint()> find, HostFiles files,
               Progress& progress)
      : Runner(std::move(name)), engine_(std::move(find)), files_(files), progress_(progress) {}

  std::optional<std::string> why_unfit(const Environment& environment) const override;
  bool holds(const docker::ImageSource& image) override;
  JobOutcome run(const Job& job) override;
  void check_alive() override { engine_.answers(); }
  std::string description() override;
  size_t remove_leftovers() override;
  docker::Engine* engine() override { return &engine_; }

 private:
  // How a container is given one GPU of several. With `none` it gets them all, and CUDA hides the
  // rest.
  enum class GpuNaming : uint8_t { none, uuid, index };

  GpuSearch search() override;
  GpuSearch search_with(const std::string& image, const docker::GpuRequest& request);
  docker::GpuRequest request_for(const Device& device, GpuNaming naming) const;
  GpuNaming find_naming(const std::string& image, const Device& device);
  const std::string& bring(const docker::ImageSource& image);
  std::vector<CheckReport> run_plan(docker::ContainerSpec spec, const Plan& plan);

  docker::Engine engine_;
  HostFiles files_;
  Progress& progress_;
  OncePerKey<std::string> images_;
  docker::GpuRequest::Kind request_kind_ = docker::GpuRequest::Kind::device;
  GpuNaming naming_ = GpuNaming::none;
  bool has_several_gpus_ = false;
};

}  // namespace envmatrix::runners
