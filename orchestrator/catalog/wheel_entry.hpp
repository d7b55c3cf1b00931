#pragma once

#include <string>
#include <string_view>

#include "model/inventory.hpp"

namespace envmatrix::catalog {

// What the catalog keeps of a scanned wheel: the files that bear on a verdict, with their fatbin
// histograms and without their symbols. docs/catalog.md has the format.
std::string write_wheel_entry(const FileTree& wheel);

// The wheel's files again, as they would lie in site-packages. Throws std::invalid_argument.
FileTree read_wheel_entry(std::string_view wheel_name, std::string_view entry);

// Records a package that owns the tree's libraries, as pip would.
void add_package_metadata(FileTree& tree, const std::string& name, const std::string& version);

}  // namespace envmatrix::catalog
