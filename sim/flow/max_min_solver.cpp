#include "flow/max_min_solver.hpp"

#include <algorithm>
#include <utility>

#include "core/prefetch.hpp"

namespace fabricsim {

/// In a large fabric, each resource and each other user's claim is a cache miss.
void MaxMinSolver::prefetch_ahead(const std::vector<Claim>& claims, const Claim& present) {
  constexpr std::size_t lead = 8;
  const auto index = static_cast<std::size_t>(&present - claims.data());
  if (index + 2 * lead < claims.size()) prefetch_object(claims[index + 2 * lead].resource, sizeof(Resource));
  if (index + lead >= claims.size()) return;
  const auto& users = claims[index + lead].resource->users;
  if (!users.empty()) __builtin_prefetch(users.back().second);
}

void MaxMinSolver::add(Id id, const std::vector<Subflow>& subflows, double alone, double left, Time now) {
  Transfer& transfer = transfers_.try_emplace(id, Transfer{id, left, now}).first->second;
  transfer.subflows.reserve(subflows.size());
  for (const Subflow& subflow : subflows) {
    SubflowState& state = transfer.subflows.emplace_back(SubflowState{.transfer = &transfer, .weight = subflow.weight});
    state.longest_use = threshold::shortest_transfer_seconds;
    for (const Use& use : subflow.uses) state.longest_use = std::max(state.longest_use, use.seconds);
    state.max_rate = 1 / std::max(alone, state.longest_use);
    state.claims.reserve(subflow.uses.size() + 1);
    for (const Use& use : subflow.uses) state.claims.push_back({&resources_[use.resource], use.seconds, 0});
    if (subflows.size() > 1) state.claims.push_back({&transfer.own_limit, alone, 0});
    for (Claim& claim : state.claims) {
      prefetch_ahead(state.claims, claim);
      claim.user_index = static_cast<std::uint32_t>(claim.resource->users.size());
      claim.resource->users.emplace_back(&state, &claim);
      claim.resource->weighted_use += claim.seconds * state.weight;
    }
    claims_changed_ += state.claims.size();
  }
  added_.push_back(id);
  solve_at_ = now;
}

void MaxMinSolver::set_time_alone(Id id, double alone, Time now) {
  SubflowState& state = transfers_.at(id).subflows.front();
  state.max_rate = 1 / std::max(alone, state.longest_use);
  if (state.bottleneck != nullptr && state.rate <= state.max_rate) return;
  state.bottleneck = nullptr;
  claims_changed_ += state.claims.size();
  added_.push_back(id);
  solve_at_ = now;
}

double MaxMinSolver::remove(Id id, Time now) {
  const auto entry = transfers_.extract(id);
  const Transfer& transfer = entry.mapped();
  for (const SubflowState& state : transfer.subflows) {
    for (const Claim& claim : state.claims) {
      Resource& resource = *claim.resource;
      prefetch_ahead(state.claims, claim);
      resource.users.back().second->user_index = claim.user_index;
      resource.users[claim.user_index] = resource.users.back();
      resource.users.pop_back();
      resource.utilization -= claim.seconds * state.rate;
      resource.weighted_use -= claim.seconds * state.weight;
      if (resource.users.empty()) {
        resource.utilization = resource.weighted_use = 0;
        resource.is_bottleneck = false;
      }
      if (resource.is_bottleneck && &resource != &transfer.own_limit) freed_.push_back(&resource);
    }
    claims_changed_ += state.claims.size();
  }
  ends_.erase({transfer.end, id});
  updates_.erase({transfer.update_at, id});
  std::ranges::copy_if(transfer.unsettled, std::back_inserter(freed_),
                       [&](const Resource* resource) { return resource != &transfer.own_limit; });
  const bool may_defer = members_.size() > threshold::most_subflows_solved_exactly;
  const Time deferral = may_defer ? (now - transfer.began) / threshold::lifetime_per_deferral : Time{};
  if (!freed_.empty()) solve_at_ = std::min(solve_at_, now + deferral);
  return transfer.left_at(now);
}

MaxMinSolver::User MaxMinSolver::user(std::uint32_t resource, std::size_t index, Time now) const {
  const auto [state, claim] = resources_[resource].users[index];
  const Transfer& transfer = *state->transfer;
  return {.transfer = transfer.id,
          .seconds = claim->seconds,
          .weight = state->weight,
          .rate = state->rate,
          .share = 1 / static_cast<double>(transfer.subflows.size()),
          .left = transfer.left_at(now)};
}

Time MaxMinSolver::next_change() const {
  const auto first = [](const auto& times) { return times.empty() ? never : times.begin()->first; };
  return std::min({solve_at_, first(ends_), first(updates_)});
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
  if (solve_at_ > now && (updates_.empty() || updates_.begin()->first > now)) return;
  start_region(now);
  for (std::size_t solved = ~region_.size(); solved != region_.size();) {
    solved = region_.size();
    fill_progressively();
    apply_rates(now);
  }
  for (const Member& member : members_) {
    if (member.has_changed) reschedule(*member.state->transfer, now);
  }
  solve_at_ = never;
  claims_changed_ = 0;
}

void MaxMinSolver::start_region(Time now) {
  ++solutions_;
  region_.clear();
  members_.clear();
  links_.clear();
  for (const Id id : added_) {
    const auto found = transfers_.find(id);
    if (found == transfers_.end()) continue;
    for (SubflowState& state : found->second.subflows) enlist(state);
    if (found->second.subflows.size() > 1) include(found->second.own_limit);
  }
  for (; !updates_.empty() && updates_.begin()->first <= now; updates_.erase(updates_.begin())) {
    Transfer& transfer = transfers_.at(updates_.begin()->second);
    transfer.update_at = never;
    for (Resource* const resource : std::exchange(transfer.unsettled, {})) include(*resource);
    for (const SubflowState& state : transfer.subflows) claims_changed_ += state.claims.size();
  }
  for (Resource* const resource : freed_) include(*resource);
  added_.clear();
  freed_.clear();
}

MaxMinSolver::Member& MaxMinSolver::enlist(SubflowState& state) {
  if (std::exchange(state.in_solution, solutions_) != solutions_) {
    state.member = static_cast<std::uint32_t>(members_.size());
    members_.push_back({.state = &state, .fair_rate = state.rate, .bottleneck = state.bottleneck});
  }
  return members_[state.member];
}

void MaxMinSolver::include(Resource& resource) {
  if (std::exchange(resource.in_solution, solutions_) == solutions_) return;
  region_.push_back(&resource);
  for (const auto& [state, claim] : resource.users) {
    const std::uint32_t next = std::exchange(enlist(*state).first_link, static_cast<std::uint32_t>(links_.size()));
    links_.push_back({&resource, claim->seconds, next});
  }
}

/// Then nothing in the region can make it faster.
bool MaxMinSolver::is_held_outside(const SubflowState& state) const {
  return state.bottleneck != nullptr && state.bottleneck->in_solution != solutions_;
}

/// Progressive filling: all rates rise together, and each stops when a resource of its fills or it reaches its limit.
void MaxMinSolver::fill_progressively() {
  const auto limit_of = [&](const SubflowState& state) { return is_held_outside(state) ? state.rate : state.max_rate; };
  for (Resource* const resource : region_) {
    resource->spare_capacity = 1;
    resource->weighted_demand = 0;
    resource->is_bottleneck = false;
  }
  levels_.clear();  // Indices run through the members, then the resources.
  for (Member& member : members_) {
    member.is_fixed = false;
    levels_.emplace_back(limit_of(*member.state) / member.state->weight, levels_.size());
    for (std::uint32_t link = member.first_link; link != no_link; link = links_[link].next) {
      links_[link].resource->weighted_demand += member.state->weight * links_[link].seconds;
    }
  }
  for (const Resource* const resource : region_) levels_.emplace_back(1 / resource->weighted_demand, levels_.size());

  for (std::ranges::make_heap(levels_, std::greater{}); !levels_.empty();) {
    std::ranges::pop_heap(levels_, std::greater{});
    const auto [level, index] = levels_.back();
    levels_.pop_back();
    if (index < members_.size()) {
      const SubflowState& state = *members_[index].state;
      fix_rate(members_[index], limit_of(state), is_held_outside(state) ? state.bottleneck : nullptr);
      continue;
    }
    Resource& resource = *region_[index - members_.size()];
    const auto is_fixed = [&](const auto& user) { return members_[user.first->member].is_fixed; };
    if (std::ranges::all_of(resource.users, is_fixed)) continue;
    if (resource.weighted_demand > 0 &&
        resource.spare_capacity / resource.weighted_demand > level * (1 + threshold::capacity_tolerance)) {
      levels_.emplace_back(resource.spare_capacity / resource.weighted_demand, index);
      std::ranges::push_heap(levels_, std::greater{});
      continue;
    }
    resource.is_bottleneck = true;
    for (const auto& user : resource.users) {
      fix_rate(members_[user.first->member], level * user.first->weight, &resource);
    }
  }
}

void MaxMinSolver::fix_rate(Member& member, double rate, Resource* bottleneck) {
  if (std::exchange(member.is_fixed, true)) return;
  member.fair_rate = rate;
  member.bottleneck = bottleneck;
  for (std::uint32_t link = member.first_link; link != no_link; link = links_[link].next) {
    links_[link].resource->spare_capacity -= rate * links_[link].seconds;
    links_[link].resource->weighted_demand -= member.state->weight * links_[link].seconds;
  }
}

/// Gives the members their fair rates, and takes into the region the resources where that may change others'.
void MaxMinSolver::apply_rates(Time now) {
  const double tolerance = members_.size() > threshold::most_subflows_solved_exactly
                               ? threshold::rate_tolerance_in_large_region
                               : threshold::rate_tolerance;
  const std::size_t widest = std::max(threshold::most_claims_always_updated, claims_changed_);
  std::vector<Resource*> affected;
  for (Member& member : members_) {
    SubflowState& state = *member.state;
    const double change = member.fair_rate - state.rate;
    const bool has_changed = std::abs(change) > tolerance * member.fair_rate;
    if (has_changed && state.claims.size() > widest) {
      postpone(member, now);
      continue;
    }
    state.bottleneck = member.bottleneck;
    if (!has_changed) continue;
    state.rate = member.fair_rate;
    member.has_changed = true;
    for (const Claim& claim : state.claims) {
      Resource& resource = *claim.resource;
      resource.utilization += change * claim.seconds;
      if (resource.is_bottleneck || resource.utilization > 1 + threshold::capacity_tolerance) {
        affected.push_back(&resource);
      }
    }
  }
  for (Resource* const resource : affected) {
    if (resource->is_bottleneck || resource->utilization > 1 + threshold::capacity_tolerance) include(*resource);
  }
}

/// A collective on thousands of links meets a small transfer on one of them all the time. The small one gets its fair
/// rate at once, and the collective at fixed intervals, which neither favours nor harms it on average.
void MaxMinSolver::postpone(const Member& member, Time now) {
  Transfer& transfer = *member.state->transfer;
  for (Resource* const resource : {member.bottleneck, member.state->bottleneck}) {
    if (resource != nullptr && (transfer.unsettled.empty() || transfer.unsettled.back() != resource)) {
      transfer.unsettled.push_back(resource);
    }
  }
  if (transfer.update_at != never) return;
  const Time interval = from_seconds(1 / member.state->max_rate / threshold::updates_of_wide_transfer) + Time{1};
  transfer.update_at = std::min(never - now, interval - (now - transfer.began) % interval) + now;
  updates_.emplace(transfer.update_at, transfer.id);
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
