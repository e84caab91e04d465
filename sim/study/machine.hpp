#pragma once

#include "core/units.hpp"

namespace fabricsim {

/// What this process may use, within its affinity and its control group's limits.
struct Machine {
  std::size_t cores;
  Bytes memory;
  Bytes free_memory;
};

Machine this_machine();

}  // namespace fabricsim
