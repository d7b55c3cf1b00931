#pragma once

#include <string>
#include <vector>

#include "model/build.hpp"
#include "model/inventory.hpp"

// Well-known builds, from the files of catalog/ that are embedded in the program.
namespace envmatrix::catalog {

// Those that were read, then those that are declared.
const std::vector<Build>& catalog_builds();
const std::vector<OfficialImage>& official_images();

// Of a wheel that a build names.
std::string wheel_sha256(const std::string& wheel);

// As `pip install` would leave it. One that was not read gets the files that its list of
// architectures calls for; with no list, all that its toolkit can build; with no toolkit either,
// no GPU code.
Inventory inventory_of(const Build& build);

// Says how the build is known, and puts its name for that of a file that was never seen.
void credit_build(const Build& build, CellResult& cell);

}  // namespace envmatrix::catalog
