#pragma once

#include <optional>
#include <string>

#include "model/inventory.hpp"

namespace envmatrix::cache {

// For the cache only: the format changes with the scanner.
std::string encode_tree(const FileTree& tree);

// Nothing if the bytes are damaged.
std::optional<FileTree> decode_tree(std::string_view bytes);

}  // namespace envmatrix::cache
