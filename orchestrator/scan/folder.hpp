#pragma once

#include "model/inventory.hpp"
#include "util/files.hpp"

namespace envmatrix::scan {

enum class Links : uint8_t {
  of_this_host,  // one that leads out of the folder to a file is read as that file
  as_written,    // the folder is an image's root
};

// The files below a folder of this host, with paths from that folder; or one file, at "/".
FileTree scan_folder(const fs::path& folder, Links links = Links::of_this_host);

}  // namespace envmatrix::scan
