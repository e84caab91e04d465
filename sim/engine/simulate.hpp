#pragma once

#include "engine/launcher.hpp"
#include "experiment/experiment.hpp"
#include "experiment/result.hpp"
#include "fabric/scheduler.hpp"

namespace fabricsim {

struct SimulationOptions {
  Scheduling scheduling{};
  /// Told now and then what share of the `work` is done, which must then be set.
  std::function<void(double)> on_progress{};
  const Workload* work = nullptr;
  bool records = false;  ///< Time series.
  Launcher launcher{};   ///< If a job is a user's program.
};

using OnResult = std::function<void(RunResult)>;

/// Runs one simulation, and calls `on_result` once. With a user's program it does that as the process ends, and never
/// returns. SimGrid cannot be reset, so a process can call this only once, and should then end with _exit.
void simulate(const Experiment& experiment, std::uint64_t seed, const SimulationOptions& options,
              const OnResult& on_result);

}  // namespace fabricsim
