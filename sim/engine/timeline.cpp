#include "engine/timeline.hpp"

namespace fabricsim {

Timeline::Timeline(Fabric& fabric, Time stop, Hooks hooks)
    : Model("fabricsim packets"), fabric_(fabric), stop_(stop), hooks_(std::move(hooks)) {}

void Timeline::at(Time time, std::function<void()> action) {
  agenda_.push({time, appointments_made_++, std::move(action)});
}

double Timeline::next_occurring_event(double /*now*/) {
  if (closed_) return -1;
  const Time due = next_due();
  exhausted_ = due > stop_ || due >= never;
  asked_ = std::max(now_, !exhausted_ ? due : stop_ < never ? stop_ : now_);
  return to_seconds(asked_ - now_);
}

void Timeline::update_actions_state(double /*now*/, double delta) {
  if (closed_) return;
  if (delta < to_seconds(asked_ - now_)) {  // Another of SimGrid's models came first.
    now_ = std::min(asked_, now_ + from_seconds(delta));
    return;
  }
  now_ = asked_;
  if (exhausted_) {
    hooks_.on_exhausted();
    return;
  }
  if (fabric_.next_step() <= now_) {
    for (const Notice& notice : fabric_.step()) hooks_.on_notice(notice);
    hooks_.on_step();
  }
  while (!agenda_.empty() && agenda_.top().time <= now_) {
    const std::function<void()> action = std::move(agenda_.top().action);
    agenda_.pop();
    action();
  }
}

}  // namespace fabricsim
