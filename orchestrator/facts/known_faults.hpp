#pragma once

#include <string>
#include <vector>

#include "model/result.hpp"

namespace envmatrix::facts {

// From `first` up to, but not including, `end`.
struct VersionSpan {
  Version first;
  Version end = Version(9999, 0);

  bool holds(const Version& version) const { return version >= first && version < end; }
};

// A fault that no list of architectures shows. Keyed on versions, not file names, since old wheels
// link the libraries statically.
struct KnownFault {
  VersionSpan cuda;
  VersionSpan gpus;            // compute capabilities
  Strings libraries = {};      // it needs one of these families in use,
  std::string framework = {};  // or this framework
  VersionSpan releases = {};   // in one of these releases
  bool only_by_ptx = false;    // and only where that has no machine code for the GPU
  std::string check = {};      // whose pass disproves it
  Cause cause;
  Severity severity;
  std::string detail;  // follows "CUDA 10.2's"
  std::string source;

  bool applies(const Version& cuda_version, ComputeCapability gpu) const {
    return cuda.holds(cuda_version) && gpus.holds(Version(gpu.major(), gpu.minor()));
  }
  bool applies_to(const std::string& name, const Version& release) const {
    return name == framework && releases.holds(release);
  }
};

const std::vector<KnownFault>& known_faults();

}  // namespace envmatrix::facts
