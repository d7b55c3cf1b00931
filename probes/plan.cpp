#include "plan.hpp"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "child.hpp"
#include "library.hpp"
#include "records.hpp"

namespace probe {
namespace {

using nlohmann::json;

std::string own_path() {
  std::string path(PATH_MAX, '\0');
  path.resize(static_cast<size_t>(
      std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0)));
  return path;
}

std::string placed(const std::string& word, const std::string& home) {
  if (word == "@probe") return own_path();
  return word.starts_with("@home/") ? home + word.substr(5) : word;
}

// Checks must find somewhere to write also where the root is read-only or the user has no home.
void provide_folders(const std::string& home) {
  const auto provide = [&](const char* variable, const char* usual) {
    const char* folder = std::getenv(variable);
    if (access(folder != nullptr ? folder : usual, W_OK) != 0)
      setenv(variable, (home + "/scratch").c_str(), 1);
  };
  provide("TMPDIR", "/tmp");
  provide("HOME", "");
  // An empty cache, so that the first launch is timed as a new container would see it, and one
  // large enough that later checks do not compile the same again.
  setenv("CUDA_CACHE_PATH", (home + "/scratch/jit-cache").c_str(), 0);
  setenv("CUDA_CACHE_MAXSIZE", "4294967296", 0);
}

// It grows when the driver compiles PTX.
off_t jit_cache_size() {
  static off_t total = 0;
  total = 0;
  const auto add = [](const char* /*path*/, const struct stat* status, int kind) {
    if (kind == FTW_F) total += status->st_size;
    return 0;
  };
  ftw(text_or_empty(std::getenv("CUDA_CACHE_PATH")).c_str(), add, 16);
  return total;
}

// The folder in which a `device` check found a driver that the loader does not.
std::string unlisted_driver_folder(const json& record) {
  for (const json& step : record.at("steps")) {
    const json folder = step.value("facts", json::object()).value("unlisted-folder", json());
    if (folder.is_string()) return folder;
  }
  return "";
}

void append_library_folder(const std::string& folder, json& env) {
  const char* const name = "LD_LIBRARY_PATH";
  const std::string before = env.value(name, text_or_empty(std::getenv(name)));
  env[name] = before.empty() ? folder : before + ":" + folder;
}

json run_check(const json& check, const json& plan, const std::string& home) {
  ChildSpec spec = {{},
                    check.at("env"),
                    placed(check.at("folder"), home),
                    std::chrono::milliseconds(check.at("milliseconds").get<int64_t>())};
  for (const json& word : check.at("argv")) spec.argv.push_back(placed(word, home));
  OutputDigest output(plan.at("needles"), plan.value("harmless", std::vector<std::string>()));
  const off_t cached = jit_cache_size();
  const auto started = std::chrono::steady_clock::now();
  const ChildEnd end = run_child(spec, output);
  json steps = json::array();
  for (const std::string& line : output.records()) {
    json record = json::parse(line, nullptr, false);
    if (record.is_object()) steps.push_back(std::move(record));
  }
  return {{"exit", end.exit_code},
          {"signal", end.signal},
          {"timed_out", end.timed_out},
          {"jit", end.jit_loaded || jit_cache_size() > cached},
          {"seconds",
           std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count()},
          {"steps", steps},
          {"matches", output.matches()},
          {"output", output.text()}};
}

}  // namespace

void run_plan(const std::string& path) {
  const json plan = json::parse(read_file(path));
  const std::string home =
      path.find('/') == std::string::npos ? "." : path.substr(0, path.rfind('/'));
  provide_folders(home);
  size_t index = 0;
  std::string driver_folder;
  for (json check : plan.at("checks")) {
    if (!driver_folder.empty()) append_library_folder(driver_folder, check.at("env"));
    json record = run_check(check, plan, home);
    if (check.at("vital") == true) driver_folder = unlisted_driver_folder(record);
    record["check"] = index++;
    print_record(record);
    const bool failed = record["exit"] != 0 || record["signal"] != 0 || record["timed_out"] == true;
    if (failed && check.at("vital") == true) break;
  }
  print_record({{"done", true}});
}

}  // namespace probe
