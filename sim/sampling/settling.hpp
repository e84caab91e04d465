#pragma once

#include <utility>

#include "sampling/thresholds.hpp"

namespace fabricsim {

/// Whether a job's congestion control has settled since the faults last changed, or other traffic last ceased.
class Settling {
 public:
  /// How long one of the job's plans has been played since then.
  struct Progress {
    Time played{};
    std::pair<Time, int> state{never, 0};  ///< The next change of the faults, and the departures so far.
  };

  bool has_settled(Time now) const { return now < settled_until_; }
  /// Times that other traffic has ceased, and left its rates to recover.
  int departures() const { return departures_; }

  void restart() { settled_until_ = {}; }
  /// Does nothing if that one is known.
  void on_departure(Time time) {
    if (time <= last_departure_) return;
    last_departure_ = time;
    ++departures_;
    restart();
  }
  /// A segment of this `length` was played. The plan needs `threshold::settling_time`, or `wanted` if that is more.
  void on_played(Progress& plan, Time length, Time wanted, Time faults_change) {
    const std::pair state(faults_change, departures_);
    if (std::exchange(plan.state, state) != state) plan.played = {};
    plan.played += length;
    if (plan.played >= std::max(threshold::settling_time, wanted)) settled_until_ = faults_change;
  }

 private:
  Time settled_until_{};
  int departures_ = 0;
  Time last_departure_ = -never;
};

}  // namespace fabricsim
