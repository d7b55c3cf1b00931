#pragma once

#include <map>

#include "model/environment.hpp"
#include "packages/package_store.hpp"

namespace envmatrix::packages {

// Where the wheels are to be installed.
struct PipTarget {
  Version python;
  Version glibc;
  std::map<std::string, std::string> installed = {};  // kept where they satisfy a dependency
};

// Resolves and fetches with the user's own pip, so that its mirrors and certificates apply. Only
// wheels: none of a package's code runs. Throws NoEnvironment.
PackageFiles fetch_wheels(cache::SourceContext& context, const PipPackages& packages,
                          const PipTarget& target);

// The package's releases that have a wheel for this Python. Throws InputError if there are none.
Strings list_releases(const std::string& package, const std::string& python,
                      const std::string& index);

// The glibc of the default base image for this Python.
Version usual_glibc(const Version& python);

}  // namespace envmatrix::packages
