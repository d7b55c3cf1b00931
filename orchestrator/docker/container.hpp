#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "docker/engine.hpp"
#include "docker/event_stream.hpp"
#include "model/environment.hpp"
#include "util/tar_writer.hpp"

namespace envmatrix::docker {

struct GpuRequest {
  // As `--gpus`, `--device nvidia.com/gpu=` and `--runtime nvidia` of the docker CLI.
  enum class Kind : uint8_t { device, cdi, runtime };

  Kind kind = Kind::device;
  std::string id = "all";  // or a GPU's UUID or index
};

struct ContainerSpec {
  std::string image;
  Strings command;
  bool keep_entrypoint = false;
  std::map<std::string, std::string> env = {};
  std::string workdir = {};
  std::vector<Mount> mounts = {};
  std::string scratch_volume = {};  // a folder that takes files even where the root is read-only
  bool network = false;
  uint64_t shm_bytes = 0;
  std::optional<GpuRequest> gpu = {};
};

// The body of the request that creates the container.
std::string container_json(const ContainerSpec& spec, const std::string& run_id);

struct ContainerEnd {
  int exit_code = 0;
  bool timed_out = false;
  bool out_of_memory = false;  // the host's, never the GPU's
};

// Removed, with its volumes, by the destructor.
class Container {
 public:
  Container(Engine& engine, const ContainerSpec& spec);
  ~Container();
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;

  void copy_in(const std::string& folder, const TarContents& files);

  // A GPU that cannot be given, or a command that cannot be run, shows here as an EngineRefusal.
  void start();

  // Hands on its output until it ends, and kills it at the limit.
  ContainerEnd follow(std::chrono::milliseconds limit, const LogFrames::Handler& on_output);

  // Its whole file system as a tar archive.
  std::unique_ptr<ByteSource> export_files();

 private:
  Engine& engine_;
  std::string path_;
};

}  // namespace envmatrix::docker
