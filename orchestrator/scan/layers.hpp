#pragma once

#include "model/inventory.hpp"
#include "util/byte_source.hpp"

namespace envmatrix::scan {

// One layer of an image, with what it hides in the layers below. Throws MalformedData.
FileTree scan_layer(ByteSource& source);

// Layers are applied base first.
void apply_layer(const FileTree& layer, FileTree& image);

}  // namespace envmatrix::scan
