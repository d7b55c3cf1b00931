#pragma once

#include "model/cleaning.hpp"
#include "runners/fleet.hpp"

namespace envmatrix::commands {

struct CleanRequest {
  int days = 30;  // what is younger stays
  bool all = false;
  bool dry_run = false;
};

// Prunes stored runs, cached files, and what envmatrix made in the engine. The last finished run of
// each matrix stays unless all is asked for, and a live run always keeps what it has.
Cleaning clean(runners::Fleet& fleet, const CleanRequest& request);

}  // namespace envmatrix::commands
