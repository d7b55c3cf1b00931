#pragma once

#include <string>

#include "util/tar_writer.hpp"

namespace envmatrix::runners {

// The dynamic loader that the probe asks for, and its ELF machine.
std::string probe_loader();
int probe_machine();

// A root file system of this host's glibc alone: enough for the probe and NVIDIA's driver.
TarContents host_libc();

}  // namespace envmatrix::runners
