#pragma once

#include "scenario/problems.hpp"

namespace fabricsim {

/// Wires the fabric of one point, and lays each job and fault on it alone. Preparing a run stops at the first unknown
/// place, and never starts if a key is wrong; this finds the rest, for a scenario that will be refused anyway.
void check_layout(const Entry& document, Problems& problems);

}  // namespace fabricsim
