#pragma once

#include <string>
#include <string_view>

#include "model/inventory.hpp"

namespace envmatrix::scan {

// The value of the first "Key: value" line.
std::string header_value(const Text& text, std::string_view key);

// The folders that .pth files, egg links and editable installs add to Python's path.
Strings editable_folders(const FileTree& files);

// Name to version, of what the Python on PATH would report as installed.
std::map<std::string, std::string> installed_packages(const Inventory& inventory);

// Fills in the packages, the Python and the editable folders from the files and variables.
void describe(Inventory& inventory);

}  // namespace envmatrix::scan
