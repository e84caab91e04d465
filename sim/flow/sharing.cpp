#include "flow/sharing.hpp"

#include <algorithm>
#include <queue>

namespace fabricsim {

void Sharing::add(Id id, const std::vector<Subflow>& subflows, double alone, double left, Time now) {
  Transfer& transfer = transfers_.try_emplace(id, Transfer{id, left, now}).first->second;
  transfer.flows.reserve(subflows.size());
  for (const Subflow& subflow : subflows) {
    Flow& flow = transfer.flows.emplace_back(Flow{.transfer = &transfer, .weight = subflow.weight});
    double longest = std::max(alone, threshold::shortest_transfer_seconds);
    for (const Use& use : subflow.uses) longest = std::max(longest, use.seconds);
    flow.limit = 1 / longest;
    const auto claim = [&](Resource& resource, double seconds) {
      flow.claims.push_back({&resource, seconds, static_cast<std::uint32_t>(resource.users.size())});
      resource.users.emplace_back(&flow, flow.claims.size() - 1);
      resource.demand += seconds * flow.limit;
    };
    flow.claims.reserve(subflow.uses.size() + 1);
    for (const Use& use : subflow.uses) claim(resources_[use.resource], use.seconds);
    if (subflows.size() > 1) claim(transfer.own, alone);
  }
  added_.push_back(id);
  solve_at_ = now;
}

void Sharing::stretch(Id id, double factor) {
  for (Flow& flow : transfers_.at(id).flows) {
    flow.limit /= factor;
    flow.weight /= factor;
    for (Claim& claim : flow.claims) claim.seconds *= factor;
  }
}

double Sharing::remove(Id id, Time now) {
  const auto entry = transfers_.extract(id);
  const Transfer& transfer = entry.mapped();
  for (const Flow& flow : transfer.flows) {
    for (const Claim& claim : flow.claims) {
      Resource& resource = *claim.resource;
      if (resource.is_contended() && &resource != &transfer.own) relieved_.push_back(&resource);
      const auto [moved, its_claim] = resource.users[claim.place] = resource.users.back();
      moved->claims[its_claim].place = claim.place;
      resource.users.pop_back();
      resource.demand = resource.users.empty() ? 0 : resource.demand - claim.seconds * flow.limit;
    }
  }
  ends_.erase({transfer.end, id});
  const bool may_defer = flows_in_play_.size() > threshold::most_subflows_solved_at_once;
  const Time deferral = may_defer ? (now - transfer.began) / threshold::lifetime_per_deferral : Time{};
  if (!relieved_.empty()) solve_at_ = std::min(solve_at_, now + deferral);
  return transfer.left_at(now);
}

std::vector<Sharing::Id> Sharing::take_ended(Time now) {
  std::vector<Id> ended;
  while (!ends_.empty() && ends_.begin()->first <= now) {
    ended.push_back(ends_.begin()->second);
    remove(ended.back(), now);
  }
  return ended;
}

void Sharing::settle(Time now) {
  if (solve_at_ > now) return;
  solve_at_ = never;
  gather();
  fill();
  for (Flow* const flow : flows_in_play_) reschedule(*flow->transfer, now);
}

/// Finds the strands whose rates may have changed: those that contended resources link to a change.
void Sharing::gather() {
  ++solves_;
  flows_in_play_.clear();
  resources_in_play_.clear();
  const auto visit = [&](Flow& flow) {
    if (std::exchange(flow.visited, solves_) != solves_) flows_in_play_.push_back(&flow);
  };
  for (const Id id : std::exchange(added_, {})) {
    if (const auto found = transfers_.find(id); found != transfers_.end()) {
      std::ranges::for_each(found->second.flows, visit);
    }
  }
  for (Resource* const resource : std::exchange(relieved_, {})) {
    if (std::exchange(resource->visited, solves_) == solves_) continue;
    for (const auto& user : resource->users) visit(*user.first);
  }
  const std::uint64_t in_play = ++solves_;
  for (Flow* const flow : flows_in_play_) flow->visited = in_play;
  for (std::size_t next = 0; next < flows_in_play_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    Flow& flow = *flows_in_play_[next];
    flow.is_fixed = false;
    for (const Claim& claim : flow.claims) {
      Resource& resource = *claim.resource;
      if (!resource.is_contended()) continue;
      if (std::exchange(resource.visited, in_play) != in_play) {
        resource.room = 1;
        resource.pull = 0;
        resources_in_play_.push_back(&resource);
        for (const auto& user : resource.users) visit(*user.first);
      }
      resource.pull += flow.weight * claim.seconds;
    }
  }
}

/// Progressive filling: all rates rise together, and each stops when a resource of its fills or it reaches its limit.
void Sharing::fill() {
  using Level = std::pair<double, std::size_t>;  // Indices run through the resources, then the strands.
  std::vector<Level> all;
  all.reserve(resources_in_play_.size() + flows_in_play_.size());
  for (const Resource* const resource : resources_in_play_) all.emplace_back(1 / resource->pull, all.size());
  for (const Flow* const flow : flows_in_play_) all.emplace_back(flow->limit / flow->weight, all.size());
  std::priority_queue levels(std::greater<>{}, std::move(all));
  while (!levels.empty()) {
    const auto [level, index] = levels.top();
    levels.pop();
    if (index >= resources_in_play_.size()) {
      Flow& flow = *flows_in_play_[index - resources_in_play_.size()];
      fix(flow, flow.limit);
      continue;
    }
    const Resource& resource = *resources_in_play_[index];
    if (std::ranges::all_of(resource.users, [](const auto& user) { return user.first->is_fixed; })) continue;
    if (resource.pull > 0 && resource.room / resource.pull > level * (1 + threshold::capacity_tolerance)) {
      levels.emplace(resource.room / resource.pull, index);
      continue;
    }
    for (const auto& user : resource.users) fix(*user.first, level * user.first->weight);
  }
}

void Sharing::fix(Flow& flow, double rate) const {
  if (std::exchange(flow.is_fixed, true)) return;
  flow.rate = rate;
  for (const Claim& claim : flow.claims) {
    if (claim.resource->visited != solves_) continue;
    claim.resource->room -= rate * claim.seconds;
    claim.resource->pull -= flow.weight * claim.seconds;
  }
}

void Sharing::reschedule(Transfer& transfer, Time now) {
  double rate = 0;
  for (const Flow& flow : transfer.flows) rate += flow.rate;
  if (std::abs(rate - transfer.rate) <= threshold::rate_tolerance * rate) return;
  ends_.erase({transfer.end, transfer.id});
  transfer.left = transfer.left_at(now);
  transfer.since = now;
  transfer.rate = rate;
  transfer.end = std::min(never - now, from_seconds(transfer.left / rate)) + now;
  ends_.emplace(transfer.end, transfer.id);
}

}  // namespace fabricsim
