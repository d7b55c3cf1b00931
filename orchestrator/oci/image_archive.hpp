#pragma once

#include "oci/oci_image.hpp"
#include "util/files.hpp"

namespace envmatrix::oci {

// These throw MalformedData.

// From `docker save`, or an OCI archive. Any other tar archive is read as a folder of files.
ScannedInput read_tar_archive(const fs::path& path, const std::string& platform);

// A folder in the OCI image layout.
ScannedInput read_oci_folder(const fs::path& folder, const std::string& platform);

}  // namespace envmatrix::oci
