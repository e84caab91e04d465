#pragma once

#include <vector>

#include "core/prefetch.hpp"
#include "transport/metaroce/settings.hpp"
#include "transport/round_trip.hpp"

namespace fabricsim {

/// The round trips of a QP and of its paths, and each path's retransmission timer: section 4.5.
class PathTimers {
 public:
  PathTimers(const MetaRoceRules& rules, Time least_timeout)
      : rules_(rules), least_timeout_(least_timeout), timers_(static_cast<std::size_t>(rules.paths.value())) {}

  /// Over all the paths.
  const RoundTrip& round_trip() const { return round_trip_; }
  /// No later than any path's deadline; `expire` makes it exact.
  Time next_deadline() const { return earliest_; }

  void prefetch(std::size_t path) const { prefetch_object(&timers_[path], sizeof(Timer) + 63); }

  /// Every transmission restarts the path's timer.
  void on_send(Time now, unsigned path);
  /// An ACK stops the timer if nothing is left outstanding, and otherwise can only bring it forward.
  void on_ack(unsigned path, Time sample, bool drained);
  /// Returns the paths whose timers have expired, and restarts those, each scaled by a `timeout_factor`.
  PathMask expire(Time now, const std::function<double()>& timeout_factor);

  /// Section 4.7: how long a QP is silent before it resends its tails. It is longer than a round trip, and has no
  /// floor.
  Time tail_wait() const { return std::max(2 * round_trip_.smoothed(), round_trip_.overdue() + rules_.rho); }

  int timeouts_in_a_row(unsigned path) const { return timers_[path].timeouts; }
  /// Whether a packet sent at this time, and acknowledged now, shows that the path timed out needlessly.
  bool predates_timeout(unsigned path, Time sent_at) const {
    return timers_[path].timeouts > 0 && sent_at < timers_[path].timed_out_at;
  }
  /// Whether the path sends so rarely that its timer could take coalesced ACKs for silence.
  bool is_slow(Time now, unsigned path) const { return now - timers_[path].sent_at > least_timeout_ / 4; }
  /// Section 4.2.3: an ACK that has been this long on its way is ignored.
  bool is_too_old(unsigned path, Time sample) const;

 private:
  struct Timer {
    RoundTrip round_trip;
    Time sent_at{};
    Time deadline = never;
    Time timed_out_at{};
    double timeout_factor = 1;
    int timeouts = 0;
  };

  Time length(const Timer& timer) const;
  void set(Timer& timer, Time deadline);

  const MetaRoceRules& rules_;
  Time least_timeout_;
  std::vector<Timer> timers_;
  RoundTrip round_trip_;
  Time latest_sample_{};
  Time earliest_ = never;
};

}  // namespace fabricsim
