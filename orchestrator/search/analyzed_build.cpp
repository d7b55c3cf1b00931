#include "search/analyzed_build.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "catalog/catalog.hpp"
#include "scan/packages.hpp"
#include "util/clock.hpp"
#include "util/once.hpp"
#include "verdict/predict.hpp"

namespace envmatrix::search {

AnalyzedBuild::AnalyzedBuild(Build build, const FileTree& more) : build_(std::move(build)) {
  if (!build_.framework.empty()) inventory_ = catalog::inventory_of(build_);
  inventory_.files.merge(more, pending_site);
  scan::describe(inventory_);
  stack_ = stack::analyse(inventory_, {});
  // Not every framework has a file that names its CUDA version.
  if (build_.cuda) stack_.cuda = stack_.frameworks.at(0).cuda = build_.cuda;
}

std::string AnalyzedBuild::title() const {
  return fmt::format("{}{}{}", trim(build_.framework + " " + build_.version),
                     cuda() ? ", CUDA " + cuda()->text() : "",
                     build_.channel == Channel::conda ? ", from conda" : "");
}

bool AnalyzedBuild::needs_system_cuda() const {
  return build_.origin == Origin::read &&
         std::ranges::any_of(stack_.missing, [](const stack::MissingLibrary& missing) {
           const facts::LibraryFamily* family = facts::library_family(missing.soname);
           return family != nullptr && family->importance < facts::Importance::optional;
         });
}

CellResult AnalyzedBuild::judge(const Target& target) const {
  CellResult cell = {
      .values = {{build_.framework, build_.version}}, .target = target, .time = time_now()};
  if (cuda()) cell.values.set("cuda", cuda()->text());
  cell.values.set("gpu", target.gpu ? target.gpu->name : "local");
  verdict::fill_result(stack_, verdict::predict(stack_, target), cell);
  if (!build_.framework.empty()) catalog::credit_build(build_, cell);
  return cell;
}

const CatalogBuilds& builds_of(const std::string& framework) {
  static OncePerKey<CatalogBuilds> by_framework;
  return by_framework.get(framework, [&] {
    CatalogBuilds known_builds;
    for (const Build& build : catalog::catalog_builds()) {
      const bool paired = build.requirements.size() > 1;
      if (framework ==
          (paired ? facts::framework_of_package(build.framework)->paired : build.framework))
        known_builds.push_back(std::make_shared<AnalyzedBuild>(build));
    }
    return known_builds;
  });
}

}  // namespace envmatrix::search
