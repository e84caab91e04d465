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
  // Equal next-hop sets share their storage, so a set's address tells whether a port has been seen to feed it.
  std::vector<std::set<const PortIndex*>> feeds(topology.ports().size());
  std::vector<Wait> waits;
  std::vector<NodeId> leaves;
  leaves.reserve(topology.nic_ports());
  for (PortId id = 0; id < topology.nic_ports(); ++id) leaves.push_back(topology.port(id).peer);
  leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());

  for (const NodeId destination : routes.residents()) {
    for (const PortId id : routes.ports_used(leaves, destination)) {
      const NodeId next = topology.port(id).peer;
      if (next == destination || !feeds[id].insert(routes.next_hops(next, destination).data()).second) continue;
      for (const PortIndex out : routes.next_hops(next, destination)) {
        waits.emplace_back(id, topology.port_id(next, out));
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
