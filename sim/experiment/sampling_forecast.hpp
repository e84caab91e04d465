#pragma once

#include "experiment/experiment.hpp"

namespace fabricsim {

/// How much of a run sampled fidelity may play as packets, and how much it probably will.
class SamplingForecast {
 public:
  SamplingForecast(const Experiment& experiment, const std::vector<std::unique_ptr<Traffic>>& traffic);

  /// The limit on each collective.
  double allowed_share() const { return allowed_share_; }
  /// Of a plan that runs so many times, background traffic included. It is for estimates only.
  double expected_share(const Plan& plan, double times) const;
  /// Of all the run's bytes.
  double expected_share() const { return expected_share_; }

 private:
  double allowed_share_ = 1;
  double fault_states_ = 1;    ///< Stretches of the run between changes of the faults.
  double settling_bytes_ = 0;  ///< What one NIC can send while the slowest congestion control settles.
  bool is_lossy_ = false;
  double least_share_ = 0;  ///< What must be played in any case.
  double expected_share_ = 1;
};

}  // namespace fabricsim
