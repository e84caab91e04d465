#pragma once

#include "fabric/fault_plan.hpp"
#include "fabric/provisioning.hpp"

namespace fabricsim {

/// Warnings about a fabric that can be simulated, but is probably not what was meant.
std::vector<std::string> advise(const Provisioning& fabric, const Switches& switches, const FaultPlan& faults);

/// A warning if lossless traffic on these routes could deadlock. `when` says when the routes are in use.
std::optional<std::string> advise_on_cycles(const Provisioning& fabric, const Routes& routes, const std::string& when);

}  // namespace fabricsim
