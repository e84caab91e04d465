#pragma once

#include "transport/path.hpp"
#include "workload/job.hpp"

namespace fabricsim {

/// A closed form for one iteration or step on the healthy fabric, if there is one.
std::optional<Time> estimate_time(const Traffic& traffic, const Topology& topology, const Framing& framing);

}  // namespace fabricsim
