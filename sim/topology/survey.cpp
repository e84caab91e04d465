#include "topology/survey.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>
#include <map>
#include <set>

#include "core/text.hpp"

namespace fabricsim {
namespace {

/// "leaf" for plane3.leaf12. A tier of switches with unlike or terse names goes by its number.
std::string tier_name(const Topology& topology, const std::vector<NodeId>& switches, std::size_t number) {
  std::set<std::string> stems;
  for (const NodeId node : switches) {
    const std::string name = split(topology.name(node), ".").back();
    stems.insert(name.substr(0, name.find_last_not_of("0123456789") + 1));
  }
  return stems.size() == 1 && stems.begin()->size() > 2 ? *stems.begin() : "tier " + std::to_string(number);
}

class FlowNetwork {
 public:
  void add(std::size_t from, std::size_t to, std::int64_t capacity) {
    // Boost wants each edge to have a twin of no capacity that runs the other way.
    capacities_[{from, to, false}] += capacity;
    capacities_[{to, from, true}] = 0;
  }

  std::int64_t max_flow(std::size_t nodes, std::size_t source, std::size_t sink) const {
    using FlowGraph = boost::compressed_sparse_row_graph<>;
    std::vector<Arc> arcs;
    std::vector<std::pair<std::size_t, std::size_t>> ends;
    std::vector<std::int64_t> capacity;
    for (const auto& [arc, amount] : capacities_) {
      arcs.push_back(arc);
      ends.emplace_back(arc.from, arc.to);
      capacity.push_back(amount);
    }
    FlowGraph graph(boost::edges_are_sorted, ends.begin(), ends.end(), nodes);
    std::vector<FlowGraph::edge_descriptor> twin;
    twin.reserve(arcs.size());
    for (const Arc& arc : arcs) {
      twin.emplace_back(arc.to, std::ranges::lower_bound(arcs, Arc{arc.to, arc.from, !arc.is_twin}) - arcs.begin());
    }
    std::vector<std::int64_t> residual(arcs.size());
    const auto by_edge = [&](auto& values) {
      return boost::make_iterator_property_map(values.begin(), get(boost::edge_index, graph));
    };
    return boost::push_relabel_max_flow(graph, source, sink, by_edge(capacity), by_edge(residual), by_edge(twin),
                                        get(boost::vertex_index, graph));
  }

 private:
  struct Arc {
    std::size_t from;
    std::size_t to;
    bool is_twin;

    auto operator<=>(const Arc&) const = default;
  };

  std::map<Arc, std::int64_t> capacities_;
};

}  // namespace

std::vector<Tier> find_tiers(const Topology& topology) {
  std::vector<std::size_t> height(topology.nodes(), most_nodes);
  std::fill_n(height.begin(), topology.nics(), 0);
  std::vector<Tier> tiers;
  for (std::size_t placed = 0; placed < topology.switches(); placed += tiers.back().switches.size()) {
    const auto rests_on_last_tier = [&](PortId id) { return height[topology.port(id).peer] == tiers.size(); };
    std::vector<NodeId> level;
    std::vector<NodeId> unplaced;
    for (NodeId node = topology.nics(); node < topology.nodes(); ++node) {
      if (height[node] == most_nodes) {
        (std::ranges::any_of(topology.ports_of(node), rests_on_last_tier) ? level : unplaced).push_back(node);
      }
    }
    if (level.empty()) level = unplaced;
    tiers.push_back({tier_name(topology, level, tiers.size() + 1), level});
    for (const NodeId node : level) height[node] = tiers.size();
  }

  for (NodeId node = topology.nics(); node < topology.nodes(); ++node) {
    Tier& tier = tiers[height[node] - 1];
    tier.ports += topology.ports_of(node).size();
    tier.largest_radix = std::max<std::size_t>(tier.largest_radix, topology.ports_of(node).size());
    for (const PortId id : topology.ports_of(node)) {
      const Port& port = topology.port(id);
      if (height[port.peer] < height[node]) tier.down = tier.down + port.rate;
      if (height[port.peer] > height[node]) tier.up = tier.up + port.rate;
    }
  }
  return tiers;
}

Rate bisection_bandwidth(const Topology& topology) {
  if (topology.hosts() < 2) return {};
  // The two halves' NICs are merged into the source and the sink, which keeps NICs from forwarding.
  constexpr std::size_t source = 0;
  constexpr std::size_t sink = 1;
  const auto vertex = [&](NodeId node) {
    if (!topology.is_nic(node)) return std::size_t{2} + node - topology.nics();
    return topology.host_of(node) < topology.hosts() / 2 ? source : sink;
  };
  FlowNetwork network;
  for (const Port& port : topology.ports()) {
    if (vertex(port.node) != vertex(port.peer)) {
      network.add(vertex(port.node), vertex(port.peer), std::llround(port.rate / mbps(1)));
    }
  }
  return mbps(static_cast<double>(network.max_flow(topology.switches() + 2, source, sink)));
}

double count_routes(const Topology& topology, const Routes& routes, NodeId source, NodeId destination) {
  // All shortest routes are equally long, so they advance as one front.
  std::map<NodeId, double> front;
  for (const PortIndex index : routes.first_hops(source, destination)) {
    ++front[topology.port(topology.port_id(source, index)).peer];
  }
  while (!front.empty() && !front.contains(destination)) {
    std::map<NodeId, double> next;
    for (const auto& [node, ways] : front) {
      for (const PortIndex index : routes.next_hops(node, destination)) {
        next[topology.port(topology.port_id(node, index)).peer] += ways;
      }
    }
    front = std::move(next);
  }
  return front[destination];
}

}  // namespace fabricsim
