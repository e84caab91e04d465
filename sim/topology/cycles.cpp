#include "topology/cycles.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <set>

#include "core/text.hpp"

namespace fabricsim {

std::vector<std::uint32_t> find_cycle(const std::vector<Wait>& waits) {
  if (waits.empty()) return {};
  PortId ports = 0;
  for (const auto& [from, to] : waits) ports = std::max({ports, from + 1, to + 1});
  const boost::compressed_sparse_row_graph<> graph(boost::edges_are_unsorted_multi_pass, waits.begin(), waits.end(),
                                                   ports);
  std::vector<std::size_t> component(ports);
  boost::strong_components(graph,
                           boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, graph)));

  const auto inside =
      std::ranges::find_if(waits, [&](const Wait& wait) { return component[wait.first] == component[wait.second]; });
  if (inside == waits.end()) return {};
  // A walk that stays inside a strong component must come back to a port that it has passed.
  std::vector<PortId> walk;
  PortId at = inside->first;
  while (std::ranges::find(walk, at) == walk.end()) {
    walk.push_back(at);
    const auto [first, last] = adjacent_vertices(std::size_t{at}, graph);
    at = static_cast<PortId>(
        *std::find_if(first, last, [&](std::size_t next) { return component[next] == component[at]; }));
  }
  return {std::ranges::find(walk, at), walk.end()};
}

std::vector<PortId> buffer_dependency_cycle(const Topology& topology, const Routes& routes) {
  std::vector<NodeId> leaves;
  for (NodeId node = topology.nics(); node < topology.nodes(); ++node) {
    const auto to_nic = [&](PortId id) { return topology.is_nic(topology.port(id).peer); };
    if (std::ranges::any_of(topology.ports_of(node), to_nic)) leaves.push_back(node);
  }

  // Equal next-hop sets share their storage, so a set's address tells whether a port has been seen to feed it.
  std::vector<std::set<const PortIndex*>> feeds(topology.ports().size());
  std::vector<Wait> waits;
  for (const NodeId destination : routes.residents()) {
    std::vector<bool> reached(topology.nodes());
    std::vector<NodeId> pending = leaves;
    for (const NodeId leaf : leaves) reached[leaf] = true;
    while (!pending.empty()) {
      const NodeId at = pending.back();
      pending.pop_back();
      for (const PortIndex index : routes.next_hops(at, destination)) {
        const PortId id = topology.port_id(at, index);
        const NodeId next = topology.port(id).peer;
        if (topology.is_nic(next)) continue;
        if (!reached[next]) pending.push_back(next);
        reached[next] = true;
        const auto onward = routes.next_hops(next, destination);
        if (!feeds[id].insert(onward.data()).second) continue;
        for (const PortIndex out : onward) waits.emplace_back(id, topology.port_id(next, out));
      }
    }
  }
  return find_cycle(waits);
}

std::string describe_cycle(const Topology& topology, const std::vector<PortId>& cycle) {
  std::vector<std::string> names;
  names.reserve(cycle.size());
  for (const PortId id : cycle) names.push_back(topology.port_name(id));
  return join(names, ", ");
}

}  // namespace fabricsim
