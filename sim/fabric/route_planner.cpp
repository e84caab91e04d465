#include "fabric/route_planner.hpp"

#include <algorithm>
#include <utility>

namespace fabricsim {

RoutePlanner::RoutePlanner(const Topology& topology, const Routes& routes, Random random)
    : topology_(topology),
      routes_(routes),
      random_(random),
      loads_(topology.ports().size()),
      surcharges_(loads_.size()),
      choices_(topology.nodes()) {}

void RoutePlanner::request(QpId qp, PortId first, NodeId destination) {
  if (by_qp_.size() <= qp) by_qp_.resize(qp + 1);
  waiting_.emplace_back(qp, by_qp_[qp].size());
  by_qp_[qp].push_back({destination, {first}});
}

/// Placing routes one by one leaves clashes even where none need be. So the routes negotiate, as in PathFinder
/// (McMurchie and Ebeling, 1995): a link that stays crowded grows dearer, and the routes on it are placed again.
void RoutePlanner::plan() {
  if (waiting_.empty()) return;
  constexpr std::size_t moves_per_route = 300;
  for (const auto& [qp, index] : waiting_) choose_route(by_qp_[qp][index]);
  for (std::size_t moves = 0, before = ~moves; moves != before && moves < moves_per_route * (waiting_.size() - 1);) {
    before = moves;
    random_.shuffle(waiting_);
    for (const auto& [qp, index] : waiting_) {
      if (!charge_for_crowding(by_qp_[qp][index])) continue;
      choose_route(by_qp_[qp][index]);
      ++moves;
    }
  }
  // If the negotiation ran out of moves, settle on what is best by load alone.
  for (const PortId id : std::exchange(surcharged_, {})) surcharges_[id] = 0;
  for (const auto& [qp, index] : waiting_) choose_route(by_qp_[qp][index]);
  waiting_.clear();
}

/// Raises the price of the route's links that have a clearly lighter alternative, at either end. Returns whether any
/// do.
bool RoutePlanner::charge_for_crowding(const Pin& pin) {
  constexpr double surcharge = 0.02;
  const NodeId source = topology_.port(pin.ports.front()).node;
  bool crowded = false;
  for (const PortId id : pin.ports) {
    const Port& port = topology_.port(id);
    if (loads_[id] < 2 || topology_.is_nic(port.node)) continue;
    const auto is_lighter = [&](PortId other) {
      return (loads_[other] + 1) / topology_.port(other).rate.bps < loads_[id] / port.rate.bps;
    };
    const auto lighter_exit = [&](PortIndex exit) { return is_lighter(topology_.port_id(port.node, exit)); };
    const auto lighter_entry = [&](PortIndex entry) {
      return is_lighter(topology_.port(topology_.port_id(port.peer, entry)).opposite);
    };
    if (std::ranges::none_of(routes_.next_hops(port.node, pin.destination), lighter_exit) &&
        (topology_.is_nic(port.peer) || std::ranges::none_of(routes_.next_hops(port.peer, source), lighter_entry))) {
      continue;
    }
    if (surcharges_[id] == 0) surcharged_.push_back(id);
    surcharges_[id] += surcharge;
    crowded = true;
  }
  return crowded;
}

void RoutePlanner::choose_route(Pin& pin) {
  for (std::size_t hop = 1; hop < pin.ports.size(); ++hop) --loads_[pin.ports[hop]];
  pin.ports.resize(1);
  ++search_;
  NodeId at = topology_.port(pin.ports.front()).peer;
  cheapest(at, pin.destination);
  for (; at != pin.destination; at = topology_.port(pin.ports.back()).peer) {
    pin.ports.push_back(choices_[at].port);
    ++loads_[pin.ports.back()];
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
    const double cost = (loads_[id] + 1 + surcharges_[id] + tie_break * random_.uniform()) / port.rate.gbps() +
                        cheapest(port.peer, destination);
    if (cost < best.cost) best = {search_, cost, id};
  }
  choices_[from] = best;
  return best.cost;
}

std::optional<PortIndex> RoutePlanner::port_for(QpId qp, PortId entry) const {
  for (const Pin& pin : by_qp_[qp]) {
    const auto before = std::ranges::find(pin.ports, topology_.port(entry).opposite);
    if (pin.ports.end() - before > 1) return topology_.index_of(before[1]);
  }
  return std::nullopt;
}

}  // namespace fabricsim
