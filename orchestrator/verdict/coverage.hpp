#pragma once

#include <optional>
#include <string>

#include "model/binary.hpp"

namespace envmatrix::verdict {

// What decides which code can be loaded.
struct Machine {
  ComputeCapability gpu;
  std::optional<int> newest_ptx = {};  // that the driver compiles; nothing for any
};

// How a fatbin runs, from worst to best.
enum class Support : uint8_t { none, ptx_too_new, unpromised, jit, native };

Support support(const FatbinGroup& group, const Machine& machine);

inline bool runs(Support support) { return support >= Support::jit; }

// The version of the PTX that would be chosen for this GPU: that for the newest architecture which
// fits, whatever the driver can compile. 0 if none fits.
int ptx_needed(const FatbinGroup& group, ComputeCapability gpu);

// The groups of a file that are built for its whole range of GPUs. The others are tuned: vendor
// code keeps them for single architectures and chooses among them at run time.
std::vector<const FatbinGroup*> general_groups(const Binary& binary);

// The group by which a file that may hold tuned fatbins stands or falls on this machine.
// `own_code` says that the file's first fatbin is its maker's, and not a vendor's.
const FatbinGroup& deciding_group(const Binary& binary, const Machine& machine, bool own_code);

// Of the groups that are more than a sliver of the file, the one for the most generations, if it
// has all those of `group`.
const FatbinGroup& widest_group(const Binary& binary, const FatbinGroup& group);

// "sm_37 to sm_75 and no PTX".
std::string code_in_words(const FatbinGroup& group);

}  // namespace envmatrix::verdict
