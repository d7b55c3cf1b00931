#include "run/placement.hpp"

#include <fmt/core.h>

#include "facts/gpu_names.hpp"
#include "run/last_known_gpus.hpp"

namespace envmatrix {
namespace {

using Trouble = GpuSearch::Trouble;

bool is_down(Runner* runner) {
  const GpuSearch& found = runner->gpus();
  return found.devices.empty() &&
         (found.trouble == Trouble::broken || found.trouble == Trouble::unreachable);
}

Finding trouble_of(Runner& runner) {
  return blamed_on(runner, not_tested(runner.gpus().why_none, runner.gpus().mend));
}

bool any_matches(const std::vector<Device>& devices, const Target& target) {
  return std::ranges::any_of(devices,
                             [&](const Device& device) { return matches(target, device); });
}

}  // namespace

Finding blamed_on(const Runner& runner, Finding finding) {
  finding.subject_kind = SubjectKind::host;
  finding.subject = runner.name();
  finding.detail = fmt::format("Runner {}: {}", runner.name(), finding.detail);
  return finding;
}

void Placer::announce(Runner& runner) const {
  const GpuSearch& found = runner.gpus();
  std::map<std::string, size_t> counts;
  for (const Device& device : found.devices) ++counts[device.name];
  Strings names;
  for (const auto& [name, count] : counts)
    names.push_back(count > 1 ? fmt::format("{} x {}", count, name) : name);
  if (fleet_.is_default()) {
    progress_.say(names.empty() ? "no GPU at hand, so cells are predicted. " + found.why_none
                                : "GPUs at hand: " + join(names, ", "));
  } else if (is_down(&runner)) {
    progress_.warn(trouble_of(runner).detail + " " + found.mend.text());
  } else {
    progress_.say(fmt::format("runner {} has {}", runner.name(),
                              names.empty() ? "no GPU: " + found.why_none : join(names, ", ")));
  }
}

void Placer::survey(const RunnerList& runners) {
  RunnerList fresh = runners;
  std::erase_if(fresh, [&](Runner* runner) { return sites_.contains(runner); });
  search_together(fresh);
  for (Runner* runner : fresh) {
    announce(*runner);
    Site& site = sites_[runner];
    for (const Device& device : runner->gpus().devices) {
      const std::string identity = device.uuid.empty()
                                       ? fmt::format("{} {}", runner->name(), site.seats.size())
                                       : device.uuid + device.name;
      const size_t gpu = gpu_numbers_.try_emplace(identity, gpu_numbers_.size()).first->second;
      site.seats.push_back({runner, device, gpu});
    }
    if (fleet_.is_default()) continue;
    const std::vector<Device> known = last_known_gpus(*runner, settings_.cache_folder);
    site.lost = runner->gpus().lost;
    if (site.seats.empty()) append(site.lost, known);
  }
}

const Seats& Placer::seats_for(Runner& runner, const Target& target) {
  Site& site = sites_.at(&runner);
  const auto [known, added] = site.by_target.try_emplace(
      (target.gpu ? target.gpu->name + target.gpu->capability.sm() : "") + "@" +
      target.driver.value_or(Version()).text());
  for (const Seat& seat : site.seats) {
    if (added && matches(target, seat.device)) known->second.push_back(&seat);
  }
  return known->second;
}

void Placer::add_seat(const Cell& cell, const Seat& seat, std::vector<PlacedCell>& placed) const {
  const Target target = cell.target.gpu ? cell.target : target_of(seat.device);
  auto same = std::ranges::find_if(
      placed, [&](const PlacedCell& other) { return other.cell.target.gpu == target.gpu; });
  if (same == placed.end())
    same = placed.insert(same, {cell.target.gpu ? cell : matrix_.on_target(cell, target)});
  // A `local` cell takes the driver of the first GPU of its kind.
  if (settings_.mode != Mode::predict && same->cell.target.driver == target.driver)
    same->seats.push_back(&seat);
}

// So that a `local` cell does not just go missing while its machine is down.
void Placer::add_lost(const Cell& cell, const RunnerList& runners,
                      std::vector<PlacedCell>& placed) const {
  for (Runner* runner : runners) {
    for (const Device& device : sites_.at(runner).lost) {
      const Target target = target_of(device);
      const auto same = [&](const PlacedCell& other) {
        return other.cell.target.gpu == target.gpu;
      };
      if (matches(cell.target, device) && std::ranges::none_of(placed, same))
        placed.push_back({matrix_.on_target(cell, target), {}, trouble_of(*runner)});
    }
  }
}

std::optional<Finding> Placer::local_outage(const Cell& cell, const GpuSearch& found) {
  if (!found.devices.empty() || found.trouble == Trouble::none ||
      found.trouble == Trouble::unreachable)
    return std::nullopt;
  const bool broken = found.trouble == Trouble::broken && !cell.target.gpu;
  if (!broken && !any_matches(fleet_.host().gpus().devices, cell.target)) return std::nullopt;
  return Finding{Rule::infrastructure,
                 Cause::not_tested,
                 Severity::fail,
                 SubjectKind::host,
                 "the host",
                 found.why_none,
                 found.mend,
                 {},
                 false,
                 "Use --mode predict."};
}

// A GPU that is there but cannot be reached is a broken host, and not a reason to predict.
std::optional<Finding> Placer::outage(const Cell& cell, const RunnerList& runners) {
  if (settings_.mode == Mode::predict) return std::nullopt;
  if (fleet_.is_default() || runners != fleet_.listed())
    return local_outage(cell, runners.front()->gpus());
  for (Runner* runner : runners) {
    if (any_matches(sites_.at(runner).lost, cell.target)) return trouble_of(*runner);
  }
  if (std::ranges::all_of(runners, is_down)) return trouble_of(*runners.front());
  return has(runners, &fleet_.local()) ? local_outage(cell, fleet_.local().gpus()) : std::nullopt;
}

std::vector<PlacedCell> Placer::place(const Cell& cell) {
  if (settings_.mode == Mode::predict && cell.target.gpu) return {{cell}};
  const RunnerList runners = fleet_.runners_for(cell.environment);
  survey(runners);
  std::vector<PlacedCell> placed;
  PlacedCell unplaced = {cell};
  bool names_runner = false;
  for (Runner* runner : runners) {
    const Seats& seats = seats_for(*runner, cell.target);
    const std::optional<std::string> unfit = runner->why_unfit(cell.environment);
    if (!unfit) {
      for (const Seat* seat : seats) add_seat(cell, *seat, placed);
    } else if (!seats.empty()) {
      unplaced.unserved = fmt::format("runner {} has the GPU, but {}", runner->name(), *unfit);
      if (!has(warned_, unplaced.unserved)) progress_.warn(unplaced.unserved);
      add_once(warned_, unplaced.unserved);
      names_runner = true;
    }
    if (is_down(runner) && !fleet_.is_default() && !std::exchange(names_runner, true))
      unplaced.unserved += fmt::format(", unless runner {} has one, which is down", runner->name());
  }
  if (!cell.target.gpu && settings_.mode != Mode::predict) add_lost(cell, runners, placed);
  if (!placed.empty()) return placed;

  unplaced.settled = outage(cell, runners);
  if (!unplaced.settled && settings_.require_measured) {
    unplaced.settled = not_tested("It cannot be measured: " + unplaced.unserved);
    unplaced.settled->fix = "Add a runner that can, or leave out --require-measured to predict it.";
  }
  if (!unplaced.settled && !cell.target.gpu && cell.needs_arch) {
    unplaced.settled = {
        Rule::no_gpu_named,
        Cause::no_evidence,
        Severity::note,
        SubjectKind::gpu,
        "local",
        "The environment is built for ${arch}, and no GPU is at hand to take it from.",
        "Add a `gpu` axis, or run where a GPU is attached."};
  }
  return {unplaced};
}

}  // namespace envmatrix
