#pragma once

#include <sys/types.h>

#include "engine/simulate.hpp"

namespace fabricsim {

/// The result of a run that gave none: every job has the status `error`.
RunResult crashed(const Experiment& experiment, const std::string& reason);

/// One run in a process of its own, because SimGrid cannot be reset and a crash should spoil no other run.
class Child {
 public:
  /// `with_healthy_twin` also runs it without its faults, for each job's `time_without_faults`.
  Child(const Experiment& experiment, std::uint64_t seed, const SimulationOptions& options,
        bool with_healthy_twin = false);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Kills it if it is still running.
  ~Child();

  bool has_ended() const;
  /// Waits for it.
  RunResult collect();

 private:
  const Experiment& experiment_;
  int result_file_;
  std::optional<int> output_file_;
  pid_t pid_;
};

}  // namespace fabricsim
