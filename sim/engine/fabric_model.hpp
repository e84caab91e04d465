#pragma once

#include <queue>
#include <simgrid/kernel/resource/Model.hpp>

#include "engine/backend.hpp"

namespace fabricsim {

/// The network and the jobs' timers, as one SimGrid model. SimGrid asks each of its models when the next thing is due,
/// moves its clock to the earliest, and tells them all.
///
/// The time is kept here in whole picoseconds: SimGrid's double cannot hold one beyond about 5,000 s.
class FabricModel : public simgrid::kernel::resource::Model {
 public:
  /// Pauses and stale timers can keep the fabric busy for ever, so it asks for time only while a job waits on it.
  enum class Demand : std::uint8_t {
    waiting,  ///< A job has a message or a timer under way.
    idle,     ///< None has, but a program may yet send.
    over,
  };

  struct Hooks {
    std::function<Demand()> demand;
    std::function<void()> before_events;
    /// Nothing more will happen, at least before the stop time.
    std::function<void()> on_exhausted;
  };

  FabricModel(NetworkBackend& backend, Time stop, Hooks hooks);

  Time now() const { return now_; }
  void at(Time time, std::function<void()> action);

  /// Goes on without SimGrid for as long as this holds.
  void run_alone(const std::function<bool()>& is_needed);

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
  void plan_next();
  void advance();
  void catch_up(Time elapsed);

  NetworkBackend& backend_;
  Time stop_;
  Hooks hooks_;
  Time now_{};
  Demand demand_ = Demand::over;  ///< Until it is first asked: SimGrid also updates its models as a platform loads.
  Time asked_{};
  bool exhausted_ = false;
  std::uint64_t timers_set_ = 0;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
};

}  // namespace fabricsim
