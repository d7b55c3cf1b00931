#pragma once

#include "docker/images.hpp"
#include "model/environment.hpp"
#include "packages/package_store.hpp"

namespace envmatrix {

// In the order of preference. Only the last is ever pulled.
Strings base_image_names(const SourceContext& context, const std::string& python);

// Where images/conda.Dockerfile installs.
inline const std::string conda_prefix = "/opt/envmatrix";

// The image that packages are installed on when the environment names none: the setting, else
// envmatrix/base:local if the engine has it, else Docker Hub's slim Python or Debian.
// `python` is empty when conda brings it.
Image base_image(SourceContext& context, const std::string& python);

// Each gives `base` with something added. An image is named by the digest of its inputs, and so is
// built again only when one of them changes. They throw NoEnvironment.
Image with_conda_packages(SourceContext& context, const Image& base, const PackageFiles& packages);
Image with_wheels(SourceContext& context, const Image& base, const PackageFiles& wheels);
Image with_steps(SourceContext& context, const Image& base, const Environment& environment);

// The files of `copy`, for their digest.
TarContents copied_files(const Environment& environment);

}  // namespace envmatrix
