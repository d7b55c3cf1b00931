#include "run/last_known_gpus.hpp"

#include "model/report_json.hpp"
#include "util/encoding.hpp"

namespace envmatrix::run {

std::vector<Device> last_known_gpus(runners::Runner& runner, const fs::path& cache_folder) {
  const fs::path file = cache_folder / "runners" / sha256_of(runner.name());
  const runners::GpuSearch& found = runner.gpus();
  std::vector<Device> devices = found.devices;
  try {
    if (devices.empty() && found.problem != runners::GpuSearch::Problem::none) {
      for (const Json& json : parse_json(read_file(file))) devices.push_back(device_from(json));
      return devices;
    }
    Json list = Json::array();
    for (const Device& device : devices) list.push_back(device_json(device));
    write_file(file, dump_json(list));
  } catch (const InfrastructureError&) {
    return devices;  // it has never worked, or the cache cannot be written
  }
  return devices;
}

}  // namespace envmatrix::run
