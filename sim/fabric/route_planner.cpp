#include "fabric/route_planner.hpp"

#include <algorithm>
#include <utility>

namespace fabricsim {

RoutePlanner::RoutePlanner(const Topology& topology, const Routes& routes, Random random)
    : topology_(topology),
      routes_(routes),
      random_(random),
      loads_(topology.ports().size()),
      penalties_(loads_.size()),
      choices_(topology.nodes()) {}

void RoutePlanner::request(QpId qp, PortId first, NodeId destination) {
  if (by_qp_.size() <= qp) by_qp_.resize(qp + 1);
  waiting_.emplace_back(qp, by_qp_[qp].size());
  by_qp_[qp].push_back({destination, {first}});
}

/// Placing routes one by one leaves avoidable collisions. So this uses negotiated congestion, as in PathFinder
/// (McMurchie and Ebeling, 1995): a link that stays overloaded gets a growing penalty, and the routes on it are placed
/// again.
void RoutePlanner::plan() {
  if (waiting_.empty()) return;
  constexpr std::size_t moves_per_route = 300;
  for (const auto& [qp, index] : waiting_) choose_route(by_qp_[qp][index]);
  for (std::size_t moves = 0, before = ~moves; moves != before && moves < moves_per_route * (waiting_.size() - 1);) {
    before = moves;
    random_.shuffle(waiting_);
    for (const auto& [qp, index] : waiting_) {
      if (!penalize_overloaded_links(by_qp_[qp][index])) continue;
      choose_route(by_qp_[qp][index]);
      ++moves;
    }
  }
  // If the negotiation ran out of moves, settle on what is best by load alone.
  for (const PortId id : std::exchange(penalized_, {})) penalties_[id] = 0;
  for (const auto& [qp, index] : waiting_) choose_route(by_qp_[qp][index]);
  waiting_.clear();
}

/// Penalises the route's links that have a less loaded alternative, at either end. Returns whether any do.
bool RoutePlanner::penalize_overloaded_links(const PinnedRoute& route) {
  constexpr double penalty = 0.02;
  const NodeId source = topology_.port(route.ports.front()).node;
  bool is_overloaded = false;
  for (const PortId id : route.ports) {
    const Port& port = topology_.port(id);
    if (loads_[id] < 2 || topology_.is_nic(port.node)) continue;
    const auto is_lighter = [&](PortId other) {
      return (loads_[other] + 1) / topology_.port(other).rate.bps < loads_[id] / port.rate.bps;
    };
    const auto lighter_exit = [&](PortIndex exit) { return is_lighter(topology_.port_id(port.node, exit)); };
    const auto lighter_entry = [&](PortIndex entry) {
      return is_lighter(topology_.port(topology_.port_id(port.peer, entry)).opposite);
    };
    if (std::ranges::none_of(routes_.next_hops(port.node, route.destination), lighter_exit) &&
        (topology_.is_nic(port.peer) || std::ranges::none_of(routes_.next_hops(port.peer, source), lighter_entry))) {
      continue;
    }
    if (penalties_[id] == 0) penalized_.push_back(id);
    penalties_[id] += penalty;
    is_overloaded = true;
  }
  return is_overloaded;
}

void RoutePlanner::choose_route(PinnedRoute& route) {
  for (std::size_t hop = 1; hop < route.ports.size(); ++hop) --loads_[route.ports[hop]];
  route.ports.resize(1);
  ++search_;
  NodeId at = topology_.port(route.ports.front()).peer;
  cheapest(at, route.destination);
  for (; at != route.destination; at = topology_.port(route.ports.back()).peer) {
    route.ports.push_back(choices_[at].port);
    ++loads_[route.ports.back()];
  }
}

double RoutePlanner::cheapest(NodeId from, NodeId destination) {
  if (from == destination) return 0;
  if (choices_[from].search == search_) return choices_[from].cost;
  constexpr double tie_break = 1e-6;
  Choice best{search_, std::numeric_limits<double>::infinity()};
  for (const PortIndex index : routes_.next_hops(from, destination)) {
    const PortId id = topology_.port_id(from, index);
    const Port& port = topology_.port(id);
    const double cost = (loads_[id] + 1 + penalties_[id] + tie_break * random_.uniform()) / port.rate.gbps() +
                        cheapest(port.peer, destination);
    if (cost < best.cost) best = {search_, cost, id};
  }
  choices_[from] = best;
  return best.cost;
}

std::optional<PortIndex> RoutePlanner::port_for(QpId qp, PortId entry) const {
  for (const PinnedRoute& route : by_qp_[qp]) {
    const auto before = std::ranges::find(route.ports, topology_.port(entry).opposite);
    if (route.ports.end() - before > 1) return topology_.index_of(before[1]);
  }
  return std::nullopt;
}

}  // namespace fabricsim
