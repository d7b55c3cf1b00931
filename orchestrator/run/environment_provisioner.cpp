#include "run/environment_provisioner.hpp"

#include <fmt/core.h>

#include "run/placement.hpp"

namespace envmatrix {

EnvironmentProvisioner::EnvironmentProvisioner(Fleet& fleet, const RunSettings& settings,
                                               Progress& progress)
    : fleet_(fleet), progress_(progress) {
  for (Engine* engine : fleet.engines()) {
    contexts_.emplace_back(*engine, progress, settings.cache_folder, settings.pull,
                           settings.base_image, settings.catalog);
  }
}

// Null for the local engine where it is not a runner.
Runner* EnvironmentProvisioner::runner_of(const SourceContext& context) const {
  const auto found = std::ranges::find(fleet_.listed(), &context.engine, &Runner::engine);
  return found == fleet_.listed().end() ? nullptr : *found;
}

SourceContext* EnvironmentProvisioner::holder_of(const Environment& environment,
                                                 const std::vector<SourceContext*>& engines) {
  for (const std::string& name : starting_images(contexts_.front(), environment)) {
    SourceContext* first = nullptr;
    std::string its_id;
    for (SourceContext* context : engines) {
      try {
        const std::optional<Image> image = find_image(context->engine, name);
        if (image && first == nullptr) {
          first = context;
          its_id = image->id;
        } else if (image && image->id != its_id) {
          progress_.warn(fmt::format("{} is another image at {} than at {}, whose copy is tested",
                                     name, without_credentials(context->engine.info().host),
                                     without_credentials(first->engine.info().host)));
        }
      } catch (const InfrastructureError&) {
        context->engine.answers();  // so that one that is gone is not waited for again
      }
    }
    if (first != nullptr) return first;
  }
  return nullptr;
}

// Null if the image is better read from its registry.
SourceContext* EnvironmentProvisioner::choose(const Environment& environment,
                                              const RunnerList& users,
                                              std::vector<SourceContext*> engines) {
  SourceContext* last_resort = engines.back();
  std::erase_if(engines, [](SourceContext* context) { return !context->engine.answers(); });
  if (SourceContext* holder = holder_of(environment, engines)) return holder;
  const auto used = std::ranges::find_if(
      engines, [&](const SourceContext* context) { return has(users, runner_of(*context)); });
  // A build goes to the same engine every time, for the sake of its cache.
  const bool is_pulled = !environment.is_built() && !environment.image.empty();
  if (is_pulled && used != engines.end()) return *used;
  if (is_pulled && (engines.empty() || runner_of(*engines.front()) == nullptr)) return nullptr;
  return engines.empty() ? last_resort : engines.front();
}

// An image that only a silent engine has seems not to exist.
Finding EnvironmentProvisioner::doubted(const Environment& environment,
                                        const Finding& absence) const {
  const bool of_image = absence.subject == environment.image ||
                        (environment.build && absence.subject == environment.build->dockerfile);
  for (Runner* runner : fleet_.listed()) {
    if (of_image && runner->engine() != nullptr && !runner->engine()->answers())
      return blamed_on(*runner,
                       not_tested("it does not answer, and may have the image. " + absence.detail));
  }
  return absence;
}

std::variant<PreparedEnvironment, Finding> EnvironmentProvisioner::prepare(
    const Environment& environment, Need need, const RunnerList& users) {
  const bool needs_engine =
      environment.path.empty() && !environment.is_sif() &&
      (environment.starts_from_image() || need == Need::image || !environment.setup.empty());
  if (fleet_.is_default() || !needs_engine)
    return envmatrix::prepare(contexts_.front(), environment, need, ImageAccess::engine);

  std::vector<SourceContext*> engines;
  for (SourceContext& context : contexts_) engines.push_back(&context);
  std::optional<Finding> problem;
  while (!engines.empty()) {
    SourceContext* chosen = choose(environment, users, engines);
    auto outcome =
        envmatrix::prepare(chosen != nullptr ? *chosen : contexts_.front(), environment, need,
                           chosen != nullptr ? ImageAccess::engine : ImageAccess::registry);
    if (auto* prepared = std::get_if<PreparedEnvironment>(&outcome)) {
      if (chosen == nullptr) return outcome;
      for (Engine* engine : fleet_.engines()) add_once(prepared->image.engines, engine);
      return outcome;
    }
    Finding finding = std::get<Finding>(outcome);
    // An engine's end can look like a step that failed.
    if (chosen != nullptr && !chosen->engine.answers()) finding.cause = Cause::not_tested;
    if (finding.cause == Cause::no_build) return problem ? *problem : doubted(environment, finding);
    if (finding.cause != Cause::not_tested) return finding;
    if (chosen == nullptr) return problem.value_or(finding);
    const Runner* runner = runner_of(*chosen);
    if (!problem) problem = blamed_on(runner != nullptr ? *runner : fleet_.local(), finding);
    std::erase(engines, chosen);
  }
  return problem.value();
}

}  // namespace envmatrix
