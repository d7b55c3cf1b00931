#pragma once

#include "docker/images.hpp"
#include "model/environment.hpp"
#include "packages/package_store.hpp"

namespace envmatrix::prepare {

// In the order of preference. Only the last is ever pulled.
Strings base_image_names(const cache::SourceContext& context, const std::string& python);

// Where images/conda.Dockerfile installs.
inline const std::string conda_prefix = "/opt/envmatrix";

// The image that packages are installed on when the environment names none: the setting, else
// envmatrix/base:local if the engine has it, else Docker Hub's slim Python or Debian.
// `python` is empty when conda brings it.
docker::Image base_image(cache::SourceContext& context, const std::string& python);

// Each gives `base` with something added. An image is named by the digest of its inputs, and so is
// built again only when one of them changes. They throw NoEnvironment.
docker::Image with_conda_packages(cache::SourceContext& context, const docker::Image& base,
                                  const packages::PackageFiles& packages);
docker::Image with_wheels(cache::SourceContext& context, const docker::Image& base,
                          const packages::PackageFiles& wheels);
docker::Image with_steps(cache::SourceContext& context, const docker::Image& base,
                         const Environment& environment);

// The files of `copy`, for their digest.
TarContents copied_files(const Environment& environment);

}  // namespace envmatrix::prepare
