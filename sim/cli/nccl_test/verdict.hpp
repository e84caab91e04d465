#pragma once

#include "cli/bandwidth_curve.hpp"
#include "cli/nccl_test/environment.hpp"
#include "cli/nccl_test/simulation.hpp"

namespace fabricsim {

/// By size, in microseconds: in place where there is such a form, unless the other half is far slower.
std::map<Bytes, double> measured_times(const LoggedRun& run, Collective collective);

struct RunVerdict {
  BandwidthCurve curve;
  std::string in_short;
  bool falls_short = false;
};

/// Sets the run beside its simulation, and prints what follows and what that assumes.
RunVerdict print_verdict(const LoggedRun& run, const TestSimulation& simulation, const Environment& environment,
                         const Timings& timings);

}  // namespace fabricsim
