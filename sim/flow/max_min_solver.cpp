#include "flow/max_min_solver.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace fabricsim {

void MaxMinSolver::add(Id id, const std::vector<Subflow>& subflows, double alone, double left, Time now) {
  Transfer& transfer = transfers_.try_emplace(id, Transfer{id, left, now}).first->second;
  transfer.subflows.reserve(subflows.size());
  for (const Subflow& subflow : subflows) {
    SubflowState& state = transfer.subflows.emplace_back(SubflowState{.transfer = &transfer, .weight = subflow.weight});
    double longest = std::max(alone, threshold::shortest_transfer_seconds);
    for (const Use& use : subflow.uses) longest = std::max(longest, use.seconds);
    state.max_rate = 1 / longest;
    const auto claim = [&](Resource& resource, double seconds) {
      state.claims.push_back({&resource, seconds, static_cast<std::uint32_t>(resource.users.size())});
      resource.users.emplace_back(&state, state.claims.size() - 1);
      resource.demand += seconds * state.max_rate;
    };
    state.claims.reserve(subflow.uses.size() + 1);
    for (const Use& use : subflow.uses) claim(resources_[use.resource], use.seconds);
    if (subflows.size() > 1) claim(transfer.own_limit, alone);
  }
  added_.push_back(id);
  solve_at_ = now;
}

void MaxMinSolver::slow_down(Id id, double factor) {
  for (SubflowState& state : transfers_.at(id).subflows) {
    state.max_rate /= factor;
    state.weight /= factor;
    for (Claim& claim : state.claims) claim.seconds *= factor;
  }
}

double MaxMinSolver::remove(Id id, Time now) {
  const auto entry = transfers_.extract(id);
  const Transfer& transfer = entry.mapped();
  for (const SubflowState& state : transfer.subflows) {
    for (const Claim& claim : state.claims) {
      Resource& resource = *claim.resource;
      if (resource.is_contended() && &resource != &transfer.own_limit) freed_.push_back(&resource);
      const auto [moved, its_claim] = resource.users[claim.user_index] = resource.users.back();
      moved->claims[its_claim].user_index = claim.user_index;
      resource.users.pop_back();
      resource.demand = resource.users.empty() ? 0 : resource.demand - claim.seconds * state.max_rate;
    }
  }
  ends_.erase({transfer.end, id});
  const bool may_defer = affected_subflows_.size() > threshold::most_subflows_solved_at_once;
  const Time deferral = may_defer ? (now - transfer.began) / threshold::lifetime_per_deferral : Time{};
  if (!freed_.empty()) solve_at_ = std::min(solve_at_, now + deferral);
  return transfer.left_at(now);
}

std::vector<MaxMinSolver::Id> MaxMinSolver::take_ended(Time now) {
  std::vector<Id> ended;
  while (!ends_.empty() && ends_.begin()->first <= now) {
    ended.push_back(ends_.begin()->second);
    remove(ended.back(), now);
  }
  return ended;
}

void MaxMinSolver::solve(Time now) {
  if (solve_at_ > now) return;
  solve_at_ = never;
  find_affected();
  fill_progressively();
  for (SubflowState* const state : affected_subflows_) reschedule(*state->transfer, now);
}

/// Finds the subflows whose rates may have changed: those that contended resources link to an arrival or a departure.
void MaxMinSolver::find_affected() {
  ++solves_;
  affected_subflows_.clear();
  affected_resources_.clear();
  const auto visit = [&](SubflowState& state) {
    if (std::exchange(state.visited, solves_) != solves_) affected_subflows_.push_back(&state);
  };
  for (const Id id : std::exchange(added_, {})) {
    if (const auto found = transfers_.find(id); found != transfers_.end()) {
      std::ranges::for_each(found->second.subflows, visit);
    }
  }
  for (Resource* const resource : std::exchange(freed_, {})) {
    if (std::exchange(resource->visited, solves_) == solves_) continue;
    for (const auto& user : resource->users) visit(*user.first);
  }
  const std::uint64_t stamp = ++solves_;
  for (SubflowState* const state : affected_subflows_) state->visited = stamp;
  for (std::size_t next = 0; next < affected_subflows_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    SubflowState& state = *affected_subflows_[next];
    state.is_fixed = false;
    for (const Claim& claim : state.claims) {
      Resource& resource = *claim.resource;
      if (!resource.is_contended()) continue;
      if (std::exchange(resource.visited, stamp) != stamp) {
        resource.spare_capacity = 1;
        resource.weighted_demand = 0;
        affected_resources_.push_back(&resource);
        for (const auto& user : resource.users) visit(*user.first);
      }
      resource.weighted_demand += state.weight * claim.seconds;
    }
  }
}

/// Progressive filling: all rates rise together, and each stops when a resource of its fills or it reaches its limit.
void MaxMinSolver::fill_progressively() {
  using Level = std::pair<double, std::size_t>;  // Indices run through the resources, then the subflows.
  std::vector<Level> all;
  all.reserve(affected_resources_.size() + affected_subflows_.size());
  for (const Resource* const resource : affected_resources_) {
    all.emplace_back(1 / resource->weighted_demand, all.size());
  }
  for (const SubflowState* const state : affected_subflows_) {
    all.emplace_back(state->max_rate / state->weight, all.size());
  }
  std::priority_queue levels(std::greater<>{}, std::move(all));
  while (!levels.empty()) {
    const auto [level, index] = levels.top();
    levels.pop();
    if (index >= affected_resources_.size()) {
      SubflowState& state = *affected_subflows_[index - affected_resources_.size()];
      fix_rate(state, state.max_rate);
      continue;
    }
    const Resource& resource = *affected_resources_[index];
    if (std::ranges::all_of(resource.users, [](const auto& user) { return user.first->is_fixed; })) continue;
    if (resource.weighted_demand > 0 &&
        resource.spare_capacity / resource.weighted_demand > level * (1 + threshold::capacity_tolerance)) {
      levels.emplace(resource.spare_capacity / resource.weighted_demand, index);
      continue;
    }
    for (const auto& user : resource.users) fix_rate(*user.first, level * user.first->weight);
  }
}

void MaxMinSolver::fix_rate(SubflowState& state, double rate) const {
  if (std::exchange(state.is_fixed, true)) return;
  state.rate = rate;
  for (const Claim& claim : state.claims) {
    if (claim.resource->visited != solves_) continue;
    claim.resource->spare_capacity -= rate * claim.seconds;
    claim.resource->weighted_demand -= state.weight * claim.seconds;
  }
}

void MaxMinSolver::reschedule(Transfer& transfer, Time now) {
  double rate = 0;
  for (const SubflowState& state : transfer.subflows) rate += state.rate;
  if (std::abs(rate - transfer.rate) <= threshold::rate_tolerance * rate) return;
  ends_.erase({transfer.end, transfer.id});
  transfer.left = transfer.left_at(now);
  transfer.since = now;
  transfer.rate = rate;
  transfer.end = std::min(never - now, from_seconds(transfer.left / rate)) + now;
  ends_.emplace(transfer.end, transfer.id);
}

}  // namespace fabricsim
