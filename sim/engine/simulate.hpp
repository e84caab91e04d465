#pragma once

#include "experiment/experiment.hpp"
#include "experiment/result.hpp"
#include "fabric/scheduler.hpp"

namespace fabricsim {

struct SimulationOptions {
  Scheduling scheduling{};
  /// Told now and then how much payload has been delivered.
  std::function<void(Bytes)> on_progress{};
  bool records = false;  ///< Time series.
};

/// Runs one simulation. SimGrid cannot be reset, so a process can call this only once.
RunResult simulate(const Experiment& experiment, std::uint64_t seed, const SimulationOptions& options);

}  // namespace fabricsim
