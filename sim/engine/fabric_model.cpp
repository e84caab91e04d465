#include "engine/fabric_model.hpp"

namespace fabricsim {

FabricModel::FabricModel(NetworkBackend& backend, Time stop, Hooks hooks)
    : Model("fabricsim"), backend_(backend), stop_(stop), hooks_(std::move(hooks)) {}

void FabricModel::at(Time time, std::function<void()> action) {
  timers_.push({time, timers_set_++, std::move(action)});
}

double FabricModel::next_occurring_event(double /*now*/) {
  if (closed_) return -1;
  const Time due = next_due();
  exhausted_ = due > stop_ || due >= never;
  asked_ = std::max(now_, !exhausted_ ? due : stop_ < never ? stop_ : now_);
  return to_seconds(asked_ - now_);
}

void FabricModel::update_actions_state(double /*now*/, double delta) {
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
  if (backend_.next_step() <= now_) {
    hooks_.before_step();
    backend_.step(now_);
  }
  while (!timers_.empty() && timers_.top().time <= now_) {
    const std::function<void()> action = std::move(timers_.top().action);
    timers_.pop();
    action();
  }
}

}  // namespace fabricsim
