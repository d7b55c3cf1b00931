#pragma once

#include "cache/context.hpp"
#include "oci/oci_image.hpp"

namespace envmatrix::oci {

// An Apptainer image, which `apptainer` unpacks to be read. Throws InfrastructureError.
ScannedInput read_sif(cache::SourceContext& context, const fs::path& file);

// Adds what one of the scripts in /.singularity.d/env assigns. The script is not run, so only plain
// assignments count.
void add_assignments(const std::string& script, Variables& env);

}  // namespace envmatrix::oci
