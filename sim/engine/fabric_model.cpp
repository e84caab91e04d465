#include "engine/fabric_model.hpp"

namespace fabricsim {

FabricModel::FabricModel(NetworkBackend& backend, Time stop, Hooks hooks)
    : Model("fabricsim"), backend_(backend), stop_(stop), hooks_(std::move(hooks)) {}

void FabricModel::at(Time time, std::function<void()> action) {
  timers_.push({time, timers_set_++, std::move(action)});
}

double FabricModel::next_occurring_event(double /*now*/) {
  demand_ = hooks_.demand();
  if (demand_ != Demand::waiting) return -1;
  plan_next();
  return to_seconds(asked_ - now_);
}

void FabricModel::plan_next() {
  const Time due = next_due();
  exhausted_ = due > stop_ || due >= never;
  asked_ = std::max(now_, !exhausted_ ? due : stop_ < never ? stop_ : now_);
}

void FabricModel::run_alone(const std::function<bool()>& is_needed) {
  while (is_needed()) {
    plan_next();
    advance();
  }
}

void FabricModel::update_actions_state(double /*now*/, double delta) {
  if (demand_ == Demand::over) return;
  if (demand_ == Demand::idle) return catch_up(from_seconds(delta));
  if (delta < to_seconds(asked_ - now_)) {  // Another of SimGrid's models came first.
    now_ = std::min(asked_, now_ + from_seconds(delta));
    return;
  }
  advance();
}

void FabricModel::advance() {
  now_ = asked_;
  if (exhausted_) return hooks_.on_exhausted();
  hooks_.before_events();
  if (backend_.next_step() <= now_) backend_.step(now_);
  while (!timers_.empty() && timers_.top().time <= now_) {
    const std::function<void()> action = std::move(timers_.top().action);
    timers_.pop();
    action();
  }
}

/// A program has computed or slept, and meanwhile the fabric's pauses, faults and timers went on.
void FabricModel::catch_up(Time elapsed) {
  const bool is_past_stop = elapsed >= stop_ - now_;
  const Time end = is_past_stop ? stop_ : now_ + elapsed;
  while (backend_.next_step() < end) {
    now_ = std::max(now_, backend_.next_step());
    hooks_.before_events();
    backend_.step(now_);
  }
  now_ = end;
  if (is_past_stop) hooks_.on_exhausted();
}

}  // namespace fabricsim
