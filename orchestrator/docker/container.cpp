#include "docker/container.hpp"

#include "util/interrupt.hpp"
#include "util/json.hpp"

namespace envmatrix::docker {
namespace {

Json device_request(const GpuRequest& gpu) {
  if (gpu.kind == GpuRequest::Kind::cdi)
    return {{"Driver", "cdi"}, {"DeviceIDs", Strings{"nvidia.com/gpu=" + gpu.id}}};
  Json request = {{"Driver", ""}, {"Capabilities", std::vector<Strings>{{"gpu"}}}};
  if (gpu.id == "all") {
    request["Count"] = -1;
  } else {
    request["DeviceIDs"] = Strings{gpu.id};
  }
  return request;
}

// Podman's compatible API drops a GPU request in silence before 5.4. Its own takes a CDI name.
std::string podman_json(const ContainerSpec& spec, const GpuRequest& gpu,
                        const std::string& run_id) {
  Json mounts = Json::array();
  for (const Mount& mount : spec.mounts) {
    mounts.push_back({{"type", "bind"},
                      {"source", mount.from.string()},
                      {"destination", mount.to},
                      {"options", Strings{"rbind", mount.writable ? "rw" : "ro"}}});
  }
  Json json = {{"image", spec.image},
               {spec.keep_entrypoint ? "command" : "entrypoint", spec.command},
               {"env", spec.env},
               {"work_dir", spec.workdir},
               {"create_working_dir", true},
               {"labels", {{made_label, run_id}}},
               {"mounts", mounts},
               {"volumes", Json::array({{{"Dest", spec.scratch_volume}}})},
               {"log_configuration", {{"driver", "k8s-file"}}},
               {"healthconfig", {{"Test", Strings{"NONE"}}}},
               {"selinux_opts", Strings{"disable"}},  // or the GPU's device files are denied
               {"devices", Json::array({{{"path", "nvidia.com/gpu=" + gpu.id}}})}};
  if (!spec.network) json["netns"] = {{"nsmode", "none"}};
  if (spec.shm_bytes > 0) json["shm_size"] = spec.shm_bytes;
  return dump_json(json);
}

}  // namespace

std::string container_json(const ContainerSpec& spec, const std::string& run_id) {
  const Json labels = {{made_label, run_id}};
  Json mounts = Json::array();
  for (const Mount& mount : spec.mounts) {
    mounts.push_back({{"Type", "bind"},
                      {"Source", mount.from.string()},
                      {"Target", mount.to},
                      {"ReadOnly", !mount.writable}});
  }
  if (!spec.scratch_volume.empty()) {
    mounts.push_back({{"Type", "volume"},
                      {"Target", spec.scratch_volume},
                      {"VolumeOptions", {{"Labels", labels}}}});
  }
  // The log driver is named, since the engine's default may not be readable.
  Json host = {{"Mounts", mounts},
               {"LogConfig", {{"Type", "json-file"}}},
               {"NetworkMode", spec.network ? "default" : "none"}};
  if (spec.shm_bytes > 0) host["ShmSize"] = spec.shm_bytes;
  std::map<std::string, std::string> variables = spec.env;
  if (!spec.gpu) {
    // Where NVIDIA's runtime is the default, an image's own setting would claim every GPU.
    variables["NVIDIA_VISIBLE_DEVICES"] = "void";
  } else if (spec.gpu->kind == GpuRequest::Kind::runtime) {
    host["Runtime"] = "nvidia";
    variables["NVIDIA_VISIBLE_DEVICES"] = spec.gpu->id;
  } else {
    host["DeviceRequests"] = Json::array({device_request(*spec.gpu)});
  }

  Strings env;
  for (const auto& [name, value] : variables)
    env.push_back(std::string(name).append("=").append(value));
  return dump_json({{"Image", spec.image},
                    {spec.keep_entrypoint ? "Cmd" : "Entrypoint", spec.command},
                    {"Env", env},
                    {"WorkingDir", spec.workdir},
                    {"Labels", labels},
                    {"Healthcheck", {{"Test", Strings{"NONE"}}}},
                    {"HostConfig", host}});
}

Container::Container(Engine& engine, const ContainerSpec& spec) : engine_(engine) {
  throw_if_interrupted();
  const bool native = spec.gpu && engine.info().podman;
  const std::string answer =
      engine.call({.method = "POST",
                   .path = native ? "/libpod/containers/create" : "/containers/create",
                   .json = native ? podman_json(spec, *spec.gpu, engine.run_id())
                                  : container_json(spec, engine.run_id()),
                   .on_interrupt = OnInterrupt::finish});
  path_ = "/containers/" + text_at(parse_json(answer), "Id");
}

Container::~Container() { engine_.clean_up({"DELETE", path_, {{"force", "1"}, {"v", "1"}}}); }

void Container::copy_in(const std::string& folder, const TarContents& files) {
  TarSource tar(files);
  engine_.call({.method = "PUT",
                .path = path_ + "/archive",
                .query = {{"path", folder}},
                .tar = &tar,
                .timeout = std::nullopt});
}

void Container::start() { engine_.call({"POST", path_ + "/start"}); }

ContainerEnd Container::follow(std::chrono::milliseconds limit,
                               const LogFrames::Handler& on_output) {
  ContainerEnd end;
  // Podman loses the last lines of a log that is being followed.
  const bool follows = !engine_.info().podman;
  const EngineRequest wait = {.method = "POST", .path = path_ + "/wait", .timeout = limit};
  try {
    if (!follows) engine_.call(wait);
    const auto log =
        engine_.open({.method = "GET",
                      .path = path_ + "/logs",
                      .query = {{"stdout", "1"}, {"stderr", "1"}, {"follow", follows ? "1" : "0"}},
                      .timeout = limit});
    LogFrames frames(on_output);
    for (auto piece = log->next(); !piece.empty(); piece = log->next()) frames.feed(piece);
    if (follows) engine_.call(wait);
  } catch (const HttpTimeout&) {
    end.timed_out = true;
    engine_.clean_up({"POST", path_ + "/kill"});
  }
  const Json state = member(parse_json(engine_.call({"GET", path_ + "/json"})), "State");
  end.exit_code = number_at<int>(state, "ExitCode");
  end.out_of_memory = flag_at(state, "OOMKilled");
  return end;
}

std::unique_ptr<ByteSource> Container::export_files() {
  return engine_.open({.method = "GET", .path = path_ + "/export", .timeout = std::nullopt});
}

}  // namespace envmatrix::docker
