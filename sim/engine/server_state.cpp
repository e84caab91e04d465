#include "engine/server_state.hpp"

namespace fabricsim {

ServerState::ServerState(const Experiment& experiment)
    : busy_until_(experiment.servers().resources()), busy_seconds_(busy_until_.size()) {
  for (const FaultPlan::Placed& placed : experiment.faults().faults()) {
    for (const GpuId gpu : placed.gpus) slowed_[gpu].faults.push_back(&placed);
  }
}

Time ServerState::occupy(ServerModel::Resource resource, Time since, Time duration) {
  busy_seconds_[resource] += to_seconds(duration);
  const Time start = std::max(busy_until_[resource], since);
  return busy_until_[resource] = start + std::min(duration, never - start);
}

Time ServerState::compute(std::span<const GpuId> gpus, Time start, Time work) {
  Time end = start + std::min(work, never - start);
  if (slowed_.empty()) return end;
  for (const GpuId gpu : gpus) {
    const auto found = slowed_.find(gpu);
    if (found == slowed_.end()) continue;
    const Time own_end = compute(found->second, start, work);
    found->second.work += to_seconds(work);
    found->second.took += to_seconds(own_end - start);
    end = std::max(end, own_end);
  }
  return end;
}

double ServerState::pace_of(GpuId gpu) const {
  const auto found = slowed_.find(gpu);
  return found == slowed_.end() || found->second.work == 0 ? 1 : found->second.took / found->second.work;
}

Time ServerState::compute(const Slowed& gpu, Time start, Time work) {
  for (Time now = start; now < never;) {
    double speed = 1;
    Time change = never;
    for (const FaultPlan::Placed* const placed : gpu.faults) {
      const FaultSchedule schedule = placed->fault->schedule();
      change = std::min(change, schedule.next_change(now));
      if (!schedule.active(now)) continue;
      speed *= placed->fault->factor;
      met_.insert(placed->name);
    }
    if (scaled(work, 1 / speed) <= change - now) return now + scaled(work, 1 / speed);
    work -= std::min(work, scaled(change - now, speed));
    now = change;
  }
  return never;
}

}  // namespace fabricsim
