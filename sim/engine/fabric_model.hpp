#pragma once

#include <queue>
#include <simgrid/kernel/resource/Model.hpp>

#include "engine/backend.hpp"

namespace fabricsim {

/// The network and the jobs' timers, as one SimGrid model. SimGrid asks when the next thing is due, moves its
/// clock there, and has it done.
///
/// The time is kept here in whole picoseconds: SimGrid's double cannot hold one beyond about 5,000 s.
class FabricModel : public simgrid::kernel::resource::Model {
 public:
  struct Hooks {
    std::function<void()> before_step;
    /// Nothing more will happen, at least before the stop time.
    std::function<void()> on_exhausted;
  };

  FabricModel(NetworkBackend& backend, Time stop, Hooks hooks);

  Time now() const { return now_; }
  void at(Time time, std::function<void()> action);
  /// Lets SimGrid's main loop return, although pauses and stale timers could keep the fabric busy for ever.
  void close() { closed_ = true; }

  double next_occurring_event(double now) override;
  void update_actions_state(double now, double delta) override;

 private:
  struct Timer {
    Time time;
    std::uint64_t serial;
    mutable std::function<void()> action;

    bool operator>(const Timer& other) const { return std::tie(time, serial) > std::tie(other.time, other.serial); }
  };

  Time next_due() const { return std::min(backend_.next_step(), timers_.empty() ? never : timers_.top().time); }

  NetworkBackend& backend_;
  Time stop_;
  Hooks hooks_;
  Time now_{};
  Time asked_{};
  bool exhausted_ = false;
  bool closed_ = false;
  std::uint64_t timers_set_ = 0;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
};

}  // namespace fabricsim
