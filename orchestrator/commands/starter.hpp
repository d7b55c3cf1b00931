#pragma once

#include <filesystem>
#include <string>

#include "util/text.hpp"

namespace envmatrix::commands {

// A commented matrix file for a requirements file, an environment.yml, a Dockerfile or the name of
// an image; with no `source`, for the first such file in the working folder. Its paths start at
// `folder`. Throws InputError.
std::string starter_matrix(const std::string& source, const Strings& gpus,
                           const std::filesystem::path& folder);

}  // namespace envmatrix::commands
