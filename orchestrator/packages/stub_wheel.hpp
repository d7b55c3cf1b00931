#pragma once

#include <string>

#include "util/files.hpp"

namespace envmatrix::packages {

// An empty wheel with no dependencies, which tells pip's resolver that a package is there already.
// Its build number makes pip prefer it to the real one with the same tag. Returns its file name.
std::string write_stub_wheel(const fs::path& folder, const std::string& name,
                             const std::string& version, const std::string& tag);

}  // namespace envmatrix::packages
