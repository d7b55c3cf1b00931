#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "docker/image_transfer.hpp"
#include "runners/plan.hpp"

namespace envmatrix::runners {

struct Job {
  const Environment& environment;
  const Inventory& inventory;
  const docker::ImageSource& image;
  const Plan& plan;
  std::optional<Device> device;  // nothing to run with no GPU
};

struct GpuSearch {
  enum class Problem : uint8_t {
    none,         // there is no GPU, as far as can be told
    no_toolkit,   // if there is one, containers cannot have it
    broken,       // the driver or the toolkit is there, and fails
    unreachable,  // the runner itself does not answer
  };

  std::vector<Device> devices;
  std::string why_none = {};
  Remedy fix = {};
  Problem problem = Problem::none;
  std::vector<Device> lost = {};  // that it knows to be out of order
};

// A report for each check, or the finding that says why the probe could not run.
using JobOutcome = std::variant<std::vector<CheckReport>, Finding>;

// Where checks run. Any thread may call it.
class Runner {
 public:
  explicit Runner(std::string name) : name_(std::move(name)) {}
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  const std::string& name() const { return name_; }

  // Looked for once. A problem is not thrown: it is why there are none.
  const GpuSearch& gpus();

  // Why such an environment is not for this runner, if it is not.
  virtual std::optional<std::string> why_unfit(const Environment& environment) const = 0;

  // Why the probe cannot start in this environment, if it cannot.
  virtual std::optional<std::string> obstacle(const Inventory& inventory) const;

  // Whether the image would not have to be brought here first.
  virtual bool holds(const docker::ImageSource& /*image*/) { return false; }

  // Throws InfrastructureError.
  virtual JobOutcome run(const Job& job) = 0;

  // To be called after an error. If the runner is gone, its further jobs then fail at once.
  virtual void check_alive() {}

  // What and where it is, for `doctor`. Throws InfrastructureError with what is wrong.
  virtual std::string description() = 0;

  // Removes what runs on this host left when they died, and returns how many. Throws
  // InfrastructureError.
  virtual size_t remove_leftovers() { return 0; }

  virtual docker::Engine* engine() { return nullptr; }

 private:
  virtual GpuSearch search() = 0;

  std::string name_;
  std::once_flag searched_;
  GpuSearch gpus_;
};

// What a run of the discovery plan found.
GpuSearch search_result(const CheckReport& report);

// What a runtime's refusal to start a container says of the environment, or of the host.
Finding start_refusal(const std::string& message);
bool lacks_toolkit(std::string_view message);
Finding no_container_toolkit();

// The probe's command in a container, through the script that activates the environment.
Strings probe_command(const Inventory& inventory);

}  // namespace envmatrix::runners
