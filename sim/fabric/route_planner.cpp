#include "fabric/route_planner.hpp"

#include <algorithm>

namespace fabricsim {

RoutePlanner::RoutePlanner(const Topology& topology, const Routes& routes, Random random)
    : topology_(topology),
      routes_(routes),
      random_(random),
      loads_(topology.ports().size()),
      choices_(topology.nodes()) {}

void RoutePlanner::request(QpId qp, PortId first, NodeId destination) {
  if (by_qp_.size() <= qp) by_qp_.resize(qp + 1);
  waiting_.emplace_back(qp, by_qp_[qp].size());
  by_qp_[qp].push_back({destination, {first}});
}

/// Placing routes one by one leaves clashes even where none need be. So each clashing route is placed again, ties
/// falling at random, which walks the clash from link to link until it meets a free one.
void RoutePlanner::plan() {
  constexpr int most_rounds = 2000;
  constexpr std::size_t effort_per_route = 200;
  std::size_t effort = effort_per_route * waiting_.size();
  for (const auto& [qp, index] : waiting_) choose_route(by_qp_[qp][index]);
  for (int round = 0; round < most_rounds && waiting_.size() > 1; ++round) {
    random_.shuffle(waiting_);
    std::size_t moved = 0;
    for (const auto& [qp, index] : waiting_) {
      if (!clashes(by_qp_[qp][index])) continue;
      choose_route(by_qp_[qp][index]);
      ++moved;
    }
    if (moved == 0 || moved >= effort) break;
    effort -= moved;
  }
  waiting_.clear();
}

/// Whether the route uses a link that carries two flows more than another link out of, or into, the same switch.
bool RoutePlanner::clashes(const Pin& pin) const {
  return std::any_of(pin.ports.begin() + 1, pin.ports.end(), [&](PortId id) {
    const Port& port = topology_.port(id);
    if (loads_[id] < 2 || topology_.is_nic(port.peer)) return false;
    const auto lighter = [&](PortId other) {
      return !topology_.is_nic(topology_.port(other).peer) && loads_[other] + 1 < loads_[id];
    };
    return std::ranges::any_of(topology_.ports_of(port.node), lighter) ||
           std::ranges::any_of(topology_.ports_of(port.peer), [&](PortId other) {
             return !topology_.is_nic(topology_.port(other).peer) && lighter(topology_.port(other).opposite);
           });
  });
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
    const double cost =
        (loads_[id] + 1 + tie_break * random_.uniform()) / port.rate.gbps() + cheapest(port.peer, destination);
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
