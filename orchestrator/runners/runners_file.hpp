#pragma once

#include "runners/runner_spec.hpp"

namespace envmatrix::runners {

// These throw InputError.

std::vector<RunnerSpec> read_runners_file(const fs::path& path);

// The runner at an address, or of a word such as "podman". Nothing for any other text.
std::optional<RunnerSpec> runner_at(const std::string& address);

// A repository, from that or from a registry's host alone.
std::string push_repository(std::string registry);

}  // namespace envmatrix::runners
