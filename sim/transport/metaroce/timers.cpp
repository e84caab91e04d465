#include "transport/metaroce/timers.hpp"

namespace fabricsim {

void PathTimers::on_send(Time now, unsigned path) {
  timers_[path].sent_at = now;
  set(timers_[path], now + length(timers_[path]));
}

void PathTimers::on_ack(unsigned path, Time sample, bool drained) {
  Timer& timer = timers_[path];
  timer.round_trip.add(sample, rules_.rtt_gain, rules_.rtt_gain);
  round_trip_.add(sample, rules_.rtt_gain, rules_.rtt_gain);
  latest_sample_ = sample;
  timer.timeouts = 0;
  set(timer, drained ? never : std::min(timer.deadline, timer.sent_at + length(timer)));
}

PathMask PathTimers::expire(Time now, const std::function<double()>& timeout_factor) {
  if (now < earliest_) return 0;
  earliest_ = never;
  PathMask expired = 0;
  for (unsigned path = 0; path < timers_.size(); ++path) {
    Timer& timer = timers_[path];
    if (timer.deadline <= now) {
      if (++timer.timeouts == 1) timer.timed_out_at = now - 1ns;  // Stamps are rounded down to that.
      timer.timeout_factor = timeout_factor();
      timer.deadline = now + length(timer);
      expired |= path_bit(path);
    }
    earliest_ = std::min(earliest_, timer.deadline);
  }
  return expired;
}

bool PathTimers::is_too_old(unsigned path, Time sample) const {
  if (sample <= least_timeout_) return false;
  const auto spread = [](const RoundTrip& trip) { return trip.smoothed() + trip.deviation(); };
  const Time usual = round_trip_.measured() ? std::max(spread(timers_[path].round_trip), spread(round_trip_))
                                            : *rules_.initial_timeout;
  return sample > std::min(2 * *rules_.max_timeout, rules_.max_ack_age * usual);
}

/// Section 4.5.2. A path that has measured nothing yet goes by the QP's estimate.
Time PathTimers::length(const Timer& timer) const {
  const RoundTrip& trip = timer.round_trip.measured() ? timer.round_trip : round_trip_;
  const Time base = trip.measured() ? std::max({least_timeout_, trip.overdue() + rules_.rho, latest_sample_})
                                    : *rules_.initial_timeout;
  if (timer.timeouts == 0) return std::min(*rules_.max_timeout, base);
  const int doublings = rules_.backoff_after ? std::max(0, timer.timeouts + 1 - *rules_.backoff_after) : 0;
  return std::min(*rules_.max_timeout, scaled(base, std::exp2(doublings) * timer.timeout_factor));
}

void PathTimers::set(Timer& timer, Time deadline) {
  timer.deadline = deadline;
  earliest_ = std::min(earliest_, deadline);
}

}  // namespace fabricsim
