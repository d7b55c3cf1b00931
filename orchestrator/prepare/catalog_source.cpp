#include "prepare/catalog_source.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "catalog/catalog.hpp"
#include "oci/oci_image.hpp"
#include "packages/requirements.hpp"
#include "util/encoding.hpp"
#include "util/platform.hpp"

namespace envmatrix {
namespace {

// pip's own settings usually name a mirror. But on the indexes of torch's and NVIDIA's makers, and
// in a folder of wheels, the same version is another build.
bool pip_has_other_builds() {
  static const RE2 makers_index(R"(/whl/|pytorch|jax_cuda|onnxruntime)");
  std::string settings;
  for (const char* name : {"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"})
    settings += environment_variable(name).value_or("") + "\n";
  const std::string home = environment_variable("HOME").value_or("");
  for (const std::string& file :
       {environment_variable("PIP_CONFIG_FILE").value_or(""), std::string("/etc/pip.conf"),
        home + "/.pip/pip.conf",
        environment_variable("XDG_CONFIG_HOME").value_or(home + "/.config") + "/pip/pip.conf"}) {
    std::error_code ignored;
    if (fs::is_regular_file(file, ignored)) settings += read_file(file);
  }
  return RE2::PartialMatch(settings, makers_index);
}

// As the catalog writes them, and sorted: "torch==2.1.0" for "Torch == 2.1".
Strings pins_of(const Strings& requirements) {
  static const RE2 zeros(R"((==\d+(?:\.\d+)*?)(?:\.0)+(\+|$))");
  Strings pins;
  for (const std::string& requirement : requirements) {
    std::string pin = replace_all(replace_all(lower(requirement), " ", ""), "_", "-");
    RE2::Replace(&pin, zeros, "\\1\\2");
    if (!pin.starts_with("source")) pins.push_back(pin);
  }
  std::ranges::sort(pins);
  return pins;
}

bool is_asked_for(const Build& build, const PipPackages& pip, const Strings& pins) {
  Strings sources = pip.extra_indexes;
  append(sources, pip.find_links);
  if (!pip.index.empty()) sources.push_back(pip.index);
  const Strings own = pins_of(build.requirements);
  if (build.origin == Origin::read) return build.resolved && sources.empty() && pins == own;
  if (build.channel == Channel::withdrawn) return pins == own;
  if (build.channel != Channel::index || build.framework != "torch" || sources.size() != 1)
    return false;
  const std::string tag = own[0].substr(own[0].find('+') + 1);
  const std::string index = "https://download.pytorch.org/whl/" + tag;
  if (sources[0] != index && sources[0] != index + "/") return false;
  return pins == own || (!pip.index.empty() && pins == pins_of({"torch==" + build.version}));
}

}  // namespace

std::optional<PreparedEnvironment> from_catalog(const Environment& environment,
                                                const std::string& python) {
  const bool only_wheels = !environment.pip.empty() && !environment.starts_from_image() &&
                           environment.conda.packages.empty() && environment.copy.empty() &&
                           environment.setup.empty() && environment.mounts.empty() &&
                           environment.scan.empty();
  if (!only_wheels || host_platform() != "linux/amd64" || pip_has_other_builds())
    return std::nullopt;
  const Requirements requirements = read_requirements(environment.pip);
  const Strings pins = pins_of(requirements.lines);
  const std::string minor = Version(python).major_minor().text();
  const auto build = std::ranges::find_if(catalog_builds(), [&](const Build& one) {
    return (one.pythons.empty() || has(one.pythons, minor)) &&
           is_asked_for(one, environment.pip, pins);
  });
  if (build == catalog_builds().end()) return std::nullopt;
  for (const std::string& wheel : requirements.local_wheels) {
    if (has(requirements.names, package_name(wheel.substr(0, wheel.find('-')))))
      return std::nullopt;
  }

  PreparedEnvironment prepared = {inventory_of(*build), "", {}, &*build};
  prepared.inventory.extent = Extent::packages;
  prepared.inventory.env = environment.env;
  // With the Python that it was read for, this is the digest that the real wheels give.
  Sha256 digest;
  for (const std::string& wheel : build->wheels) digest.add_field(wheel_sha256(wheel));
  if (minor != build->python) {
    digest.add_field(fmt::format("{} for Python {}", join(build->requirements, " "), minor));
    // pip would choose other versions of the rest.
    std::erase_if(prepared.inventory.packages, [&](const Package& package) {
      return package.files.empty() && !has(requirements.names, package.name);
    });
  }
  prepared.digest = "sha256:" + digest.finish();
  return prepared;
}

}  // namespace envmatrix
