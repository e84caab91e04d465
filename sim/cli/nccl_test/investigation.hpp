#pragma once

#include "cli/bandwidth_curve.hpp"
#include "cli/nccl_test/simulation.hpp"

namespace fabricsim {

/// Simulates each usual cause of a shortfall, and prints those that give the log's times, the likeliest first. Some of
/// its points must be flagged as short.
void print_suspects(const TestSimulation& simulation, const BandwidthCurve& log, const Timings& healthy);

}  // namespace fabricsim
