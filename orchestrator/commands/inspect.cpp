#include "commands/inspect.hpp"

#include "facts/gpu_names.hpp"
#include "facts/toolkits.hpp"
#include "prepare/scan_input.hpp"
#include "runners/asked_gpus.hpp"
#include "search/remedies.hpp"
#include "util/clock.hpp"
#include "verdict/predict.hpp"

namespace envmatrix::commands {
namespace {

CellResult blank_cell(const std::string& gpu, const Target& target) {
  return {.values = {{"gpu", gpu}}, .target = target, .time = time_now()};
}

// Tegra is listed only for what could run on one.
std::vector<CellResult> generation_cells(const stack::Stack& stack,
                                         const std::optional<Version>& driver) {
  constexpr int machine_aarch64 = 183;
  const bool for_arm = std::ranges::any_of(stack.subjects, [](const stack::Subject& subject) {
    return subject.binary->machine == machine_aarch64;
  });
  std::vector<CellResult> cells;
  for (const facts::Generation& generation : facts::generations()) {
    const std::string name = generation.capability.sm();
    if (for_arm || !generation.tegra)
      cells.push_back(blank_cell(name, {Gpu{name, "", generation.capability}, driver}));
  }
  return cells;
}

void list_contents(const stack::Stack& stack, Inspection& inspection) {
  static const Strings role_names = {"framework",  "extension", "NVIDIA library",
                                     "standalone", "plug-in",   "unused"};
  const bool whole_paths = stack.inventory->extent != Extent::part;
  const auto path_of = [&](const std::string& path) {
    return whole_paths ? path : stack::Stack::shown(path);
  };
  for (const stack::InstalledFramework& framework : stack.frameworks)
    inspection.frameworks.push_back(framework.title());
  inspection.cuda = stack.cuda;
  inspection.packages = stack::package_versions(stack);
  for (const auto& [family, library] : stack.libraries) {
    inspection.libraries.push_back(
        {family, library.version.value_or(Version()).text(), path_of(library.path)});
  }
  std::map<std::string_view, stack::Role> roles;
  for (const stack::Subject& subject : stack.subjects) roles.emplace(subject.path, subject.role);
  std::multimap<stack::Role, InspectedFile> files;
  for (const auto& [path, node] : stack.inventory->files.nodes()) {
    const Binary* binary = std::get_if<Binary>(&node);
    if (binary == nullptr || (binary->image_counts.empty() && binary->damage.empty())) continue;
    const stack::Role role = roles.contains(path) ? roles.at(path) : stack::Role::unused;
    files.emplace(role, InspectedFile{path_of(path), role_names.at(static_cast<size_t>(role)),
                                      binary->image_counts, binary->damage});
  }
  for (auto& [role, file] : files) inspection.files.push_back(std::move(file));
}

}  // namespace

Inspection inspect(cache::SourceContext& context, const InspectRequest& request) {
  const std::optional<Version> driver =
      request.driver.empty() ? std::nullopt : std::optional(facts::parse_driver(request.driver));
  Inspection inspection = {{request.what, "", {}}};
  for (const runners::AskedGpu& gpu : runners::asked_gpus(request.gpus, request.driver))
    inspection.report.cells.push_back(blank_cell(gpu.typed, gpu.target));
  const std::variant<oci::ScannedInput, Finding> outcome =
      prepare::scan_input(context, request.what, request.platform);
  if (const Finding* reason = std::get_if<Finding>(&outcome)) {
    const std::string message(trim(reason->detail + " " + reason->fix.text()));
    if (request.gpus.empty() && reason->cause == Cause::no_build) throw InputError(message);
    if (request.gpus.empty()) throw InfrastructureError(message);
    for (CellResult& cell : inspection.report.cells)
      cell.verdict = conclude(cell.findings = {*reason});
    return inspection;
  }

  const auto& scanned = std::get<oci::ScannedInput>(outcome);
  const stack::Stack stack = stack::analyse(scanned.inventory, {});
  inspection.digest = scanned.digest;
  list_contents(stack, inspection);
  if (request.gpus.empty()) inspection.generations = generation_cells(stack, driver);
  for (CellResult& cell : request.gpus.empty() ? inspection.generations : inspection.report.cells) {
    cell.digest = scanned.digest;
    verdict::fill_result(stack, verdict::predict(stack, cell.target), cell);
    search::name_builds(stack, cell);
  }
  return inspection;
}

}  // namespace envmatrix::commands
