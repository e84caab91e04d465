#include "flow/cross_traffic.hpp"

namespace fabricsim {

void CrossTraffic::add(Id id, const TransferCost& cost) {
  sources_.emplace(id, cost.source);
  collectives_ += cost.source.share_in_flight > 0 ? 1 : 0;
  count_demand(cost, 1);
}

void CrossTraffic::remove(Id id, const TransferCost& cost) {
  sources_.erase(id);
  collectives_ -= cost.source.share_in_flight > 0 ? 1 : 0;
  count_demand(cost, -1);
}

void CrossTraffic::count_demand(const TransferCost& cost, double sign) {
  const double rate = sign / cost.source.unhindered / static_cast<double>(cost.subflows->size());
  for (const Subflow& subflow : *cost.subflows) {
    for (const Use& use : subflow.uses) {
      if (use.resource >= nic_demands_.size()) break;
      nic_demands_[use.resource] += use.seconds * rate;
    }
  }
}

/// Calls `action(user, count)`. In a crowd, each user that is visited stands for `count` of them.
template <class Action>
void CrossTraffic::for_each_other(std::uint32_t resource, std::optional<Id> own, Time now, const Action& action) const {
  const std::size_t users = solver_.count_users(resource);
  const std::size_t visits = std::min(users, threshold::most_users_visited);
  for (std::size_t visit = 0; visit < visits; ++visit) {
    const MaxMinSolver::User user = solver_.user(resource, visit * users / visits, now);
    if (user.transfer != own) action(user, static_cast<double>(users) / static_cast<double>(visits));
  }
}

/// The rate at which its NICs would send it, if no switch held it back.
double CrossTraffic::offered_rate(Id id) const {
  const Source& source = sources_.at(id);
  const double sharing = source.response == nullptr ? 0 : source.at_nic.seconds * nic_demands_[source.at_nic.resource];
  return 1 / std::max(source.unhindered, sharing);
}

/// A transfer that will end before the viewer counts only for the time that it stays.
PortLoad CrossTraffic::load_at(PortId port, Id viewer, std::optional<Id> left_out, Time now) const {
  const double horizon = solver_.left(viewer, now) / offered_rate(viewer);
  double work = 0;
  for_each_other(port, left_out, now, [&](const MaxMinSolver::User& user, double count) {
    work += count * user.seconds * user.share * std::min(user.left, horizon * offered_rate(user.transfer));
  });
  const Source& source = sources_.at(viewer);
  return {context_.paths.rate(port), horizon > 0 ? work / horizon : 0,
          source.per_nic * nic_demands_[source.at_nic.resource], work};
}

/// A collective overloads a port only while it sends, which is about the share of the time that the port is busy. In a
/// crowd, it matters little whose part is left out, so all share one reading for a while.
double CrossTraffic::queue_at_port(PortId port, Id own, Time now) {
  const double busy = solver_.utilization(port);
  const double least_busy = collectives_ > 0 ? threshold::least_busy_for_queue : threshold::saturated;
  if (!is_switch_port(port) || busy < least_busy) return 0;
  const double share = std::min(1.0, busy / threshold::saturated);
  if (solver_.count_users(port) <= threshold::most_users_told_apart) return share * read_queue(port, own, now).seconds;
  QueueReading& reading = crowded_queues_[port];
  if (reading.stale_at <= now) reading = read_queue(port, own, now);
  return share * reading.seconds;
}

/// The transfer with most left to send there is taken as typical, and a probe of its transport gives the queue.
CrossTraffic::QueueReading CrossTraffic::read_queue(PortId port, Id own, Time now) const {
  std::optional<MaxMinSolver::User> largest;
  const auto work = [](const MaxMinSolver::User& user) { return user.seconds * user.share * user.left; };
  for_each_other(port, own, now, [&](const MaxMinSolver::User& user, double /*count*/) {
    if (!largest || work(user) > work(*largest)) largest = user;
  });
  if (!largest || largest->left == 1 || largest->left == 0) return {0, now + Time{1}};
  PortLoad load = load_at(port, largest->transfer, own, now);
  load.seconds /= largest->left;
  // A queue changes fastest while it builds up.
  const Time lasts =
      from_seconds(load.seconds * std::min(1 - largest->left, largest->left / threshold::reviews_per_collective));
  return {sources_.at(largest->transfer).response->congestion(load).queue_at(1 - largest->left),
          now + std::min(lasts, never - now)};
}

/// NVLink and PCIe serve whole slices, first come, first served. A collective posts a batch at a time, of which a
/// newcomer finds half waiting on average, or all if the resource is never idle.
double CrossTraffic::queue_in_host(std::uint32_t resource, Id own, Time now) const {
  double wait = 0;
  for_each_other(resource, own, now, [&](const MaxMinSolver::User& user, double count) {
    const double busy = user.seconds * user.rate;
    const double batch = user.seconds * std::min(user.left, sources_.at(user.transfer).share_in_flight);
    wait += count * busy * batch * (busy >= threshold::saturated ? 1 : 0.5);
  });
  return wait;
}

Contention CrossTraffic::contention(const Viewer& viewer, const Use& use, Time now) {
  const Id id = viewer.id;
  if (solver_.count_users(use.resource) < 2 || use.seconds == 0) return {};
  if (use.resource >= context_.topology.ports().size()) return {.wait = queue_in_host(use.resource, id, now)};
  const double busy = std::max(0.0, solver_.utilization(use.resource) - use.seconds * viewer.rate);
  // Their QPs, for each of its own.
  const double others = std::max(0.0, solver_.weighted_use(use.resource) / (use.seconds * viewer.weight) - 1);
  // A NIC's QPs take turns, but those with little to send take few.
  if (!is_switch_port(use.resource)) return {.stretch = busy < 1 ? std::min(1 + others, 1 / (1 - busy)) : 1 + others};
  // A switch's queue is first in, first out, so a slice is mixed with what comes in meanwhile.
  return {1 + std::min(others, busy), queue_at_port(use.resource, id, now)};
}

std::vector<CrossTraffic::Id> CrossTraffic::neighbours(Id id, const TransferCost& cost, Time now) const {
  const std::vector<Use>& uses = cost.subflows->front().uses;
  const std::size_t visits = std::min(uses.size(), threshold::most_resources_searched);
  std::vector<Id> found;
  for (std::size_t visit = 0; visit < visits; ++visit) {
    const std::uint32_t resource = uses[pick_evenly(visit, visits, uses.size())].resource;
    if (solver_.count_users(resource) > threshold::most_users_told_apart) continue;
    for_each_other(resource, id, now,
                   [&](const MaxMinSolver::User& user, double /*count*/) { found.push_back(user.transfer); });
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

double CrossTraffic::queueing(Id id, const TransferCost& cost, Time now) {
  double wait = 0;
  for (const Subflow& subflow : *cost.subflows) {
    for (const Use& use : subflow.uses) {
      if (!is_switch_port(use.resource) || solver_.count_users(use.resource) < 2) continue;
      wait += use.seconds * bytes_per_second(use.resource) * subflow.weight * queue_at_port(use.resource, id, now);
    }
  }
  return wait;
}

std::optional<CrossTraffic::Bottleneck> CrossTraffic::bottleneck(Id id, const TransferCost& cost, Time now) const {
  std::optional<std::pair<PortId, PortLoad>> worst;
  for (const Use& use : cost.subflows->front().uses) {
    if (!is_saturated_port(use.resource) || !cost.source.response->cannot_avoid(context_.topology, use.resource)) {
      continue;
    }
    const PortLoad load = load_at(use.resource, id, std::nullopt, now);
    if (!worst || load.overload > worst->second.overload) worst = {use.resource, load};
  }
  if (!worst) return std::nullopt;
  return Bottleneck{worst->first, &cost.source.response->congestion(worst->second)};
}

}  // namespace fabricsim
