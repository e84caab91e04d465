#include "topology/routes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range.hpp>
#include <map>

#include "core/errors.hpp"

namespace fabricsim {
namespace {

/// The switches alone; each edge holds the port that it leaves by.
using SwitchGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, PortIndex,
                                                       boost::no_property, std::uint32_t, std::uint32_t>;

constexpr std::uint32_t unreached = ~0U;
constexpr std::size_t most_table_entries = std::size_t{1} << 28U;

SwitchGraph switch_graph(const Topology& topology, const std::vector<bool>& alive) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  std::vector<PortIndex> ports;
  for (PortId id = 0; id < topology.ports().size(); ++id) {
    const Port& port = topology.port(id);
    if (!alive[id] || topology.is_nic(port.node) || topology.is_nic(port.peer)) continue;
    edges.emplace_back(port.node - topology.nics(), port.peer - topology.nics());
    ports.push_back(topology.index_of(id));
  }
  return {boost::edges_are_sorted, edges.begin(), edges.end(), ports.begin(), topology.switches()};
}

std::vector<std::uint32_t> distances_from(const SwitchGraph& graph, const std::vector<NodeId>& sources) {
  std::vector<std::uint32_t> distance(num_vertices(graph), unreached);
  for (const NodeId source : sources) distance[source] = 0;
  std::vector<boost::default_color_type> colors(distance.size());
  boost::queue<std::uint32_t> frontier;
  boost::breadth_first_visit(graph, sources.begin(), sources.end(), frontier,
                             boost::make_bfs_visitor(boost::record_distances(distance.data(), boost::on_tree_edge())),
                             colors.data());
  return distance;
}

/// Sorted.
std::vector<NodeId> neighbours_of(const SwitchGraph& graph, const std::vector<NodeId>& switches) {
  std::vector<NodeId> found;
  for (const NodeId node : switches) {
    for (const auto edge : boost::make_iterator_range(out_edges(node, graph))) found.push_back(target(edge, graph));
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

/// Each switch of the two groups has some of those, and is none of them.
bool have_same_neighbours(const SwitchGraph& graph, const std::vector<NodeId>& some,
                          const std::vector<NodeId>& others) {
  const std::vector<NodeId> neighbours = neighbours_of(graph, some);
  const auto is_beside = [&](NodeId node) {
    return out_degree(node, graph) > 0 && !std::ranges::binary_search(neighbours, node);
  };
  return std::ranges::all_of(some, is_beside) && std::ranges::all_of(others, is_beside) &&
         neighbours == neighbours_of(graph, others);
}

/// Turns the distances from the home before into those from this one. Returns the switches whose routes may differ.
std::vector<NodeId> move_on_to(std::size_t home, const std::vector<std::vector<NodeId>>& homes,
                               const SwitchGraph& graph, std::vector<std::uint32_t>& distance) {
  if (home == 0 || !have_same_neighbours(graph, homes[home - 1], homes[home])) {
    distance = distances_from(graph, homes[home]);
    const auto all = std::views::iota(NodeId{0}, static_cast<NodeId>(distance.size()));
    return {all.begin(), all.end()};
  }
  // As for the leaves of one pod. From any further away, the routes are the same.
  std::vector<NodeId> changed = neighbours_of(graph, homes[home]);
  for (const NodeId node : homes[home - 1]) distance[changed.emplace_back(node)] = 2;
  for (const NodeId node : homes[home]) distance[changed.emplace_back(node)] = 0;
  return changed;
}

}  // namespace

Routes::Routes(const Topology& topology, const std::vector<PortId>& dead)
    : topology_(&topology),
      alive_(topology.ports().size(), true),
      first_switch_(topology.nics()),
      has_nics_(topology.nodes()) {
  for (const PortId id : dead) alive_[id] = alive_[topology.port(id).opposite] = false;
  fill_table(find_homes());
}

std::vector<std::vector<NodeId>> Routes::find_homes() {
  std::vector<std::vector<NodeId>> homes;
  std::map<std::vector<NodeId>, std::uint32_t> numbers;
  for (NodeId nic = 0; nic < topology_->nics(); ++nic) {
    std::vector<PortId> far_ends;
    for (const PortId id : topology_->ports_of(nic)) {
      if (alive_[id] && !topology_->is_nic(topology_->port(id).peer)) far_ends.push_back(topology_->port(id).opposite);
    }
    std::ranges::sort(far_ends);

    const auto last_hop = static_cast<std::uint32_t>(last_hops_.size());
    std::vector<NodeId> switches;
    for (const PortId id : far_ends) {
      const NodeId node = topology_->port(id).node;
      if (switches.empty() || switches.back() != node - first_switch_) {
        switches.push_back(node - first_switch_);
        has_nics_[node] = 1;
        last_hops_.push_back({node, {static_cast<std::uint32_t>(ports_.size())}});
      }
      ++last_hops_.back().hops.count;
      ports_.push_back(topology_->index_of(id));
    }
    if (switches.empty()) last_hops_.push_back({nic, {}});

    const auto [home, is_new] = numbers.try_emplace(switches, homes.size());
    if (is_new) {
      homes.push_back(switches);
      residents_.push_back(nic);
    }
    addresses_.push_back({home->second, last_hop});
  }
  return homes;
}

void Routes::fill_table(const std::vector<std::vector<NodeId>>& homes) {
  homes_ = homes.size();
  if (homes_ * topology_->switches() > most_table_entries) {
    throw InputError(fmt::format("routes from {} switches to {} leaves are too many; their product is limited to {}",
                                 topology_->switches(), homes_, most_table_entries));
  }
  table_.resize(homes_ * topology_->switches());
  const SwitchGraph graph = switch_graph(*topology_, alive_);
  std::map<std::vector<PortIndex>, Hops> shared;
  std::vector<Hops> latest(topology_->switches());
  std::vector<PortIndex> closer;

  const auto find_hops = [&](std::uint32_t from, const std::vector<std::uint32_t>& distance) -> Hops {
    if (distance[from] == 0 || distance[from] == unreached) return {distance[from] == 0 ? at_home : 0, 0};
    closer.clear();
    for (const auto edge : boost::make_iterator_range(out_edges(from, graph))) {
      if (distance[target(edge, graph)] < distance[from]) closer.push_back(graph[edge]);
    }
    // Most homes have the same next hops as the one before, and share its entry.
    if (std::ranges::equal(closer, std::span(ports_).subspan(latest[from].first, latest[from].count))) {
      return latest[from];
    }
    const Hops fresh{static_cast<std::uint32_t>(ports_.size()), static_cast<std::uint32_t>(closer.size())};
    const auto [set, is_new] = shared.try_emplace(closer, fresh);
    if (is_new) ports_.insert(ports_.end(), closer.begin(), closer.end());
    return latest[from] = set->second;
  };

  std::vector<std::uint32_t> distance;
  std::vector<Hops> column(topology_->switches());
  for (std::size_t home = 0; home < homes_; ++home) {
    for (const NodeId from : move_on_to(home, homes, graph, distance)) column[from] = find_hops(from, distance);
    for (std::size_t from = 0; from < column.size(); ++from) table_[from * homes_ + home] = column[from];
  }
}

std::vector<PortId> Routes::route_by(PortId first, NodeId destination) const {
  if (!alive_[first]) return {};
  std::vector<PortId> ports{first};
  for (NodeId at = topology_->port(first).peer; at != destination; at = topology_->port(ports.back()).peer) {
    if (topology_->is_nic(at) || next_hops(at, destination).empty()) return {};
    ports.push_back(topology_->port_id(at, next_hops(at, destination).front()));
  }
  return ports;
}

std::vector<PortIndex> Routes::first_hops(NodeId source, NodeId destination) const {
  std::vector<PortIndex> best;
  std::size_t fewest = unreached;
  for (const PortId id : topology_->ports_of(source)) {
    const std::size_t length = route_by(id, destination).size();
    if (length == 0 || length > fewest) continue;
    if (length < fewest) best.clear();
    fewest = length;
    best.push_back(topology_->index_of(id));
  }
  return best;
}

std::vector<PortId> Routes::ports_used(std::vector<NodeId> switches, NodeId destination) const {
  std::vector<PortId> used;
  std::vector<bool> explored(topology_->nodes());
  while (!switches.empty()) {
    const NodeId at = switches.back();
    switches.pop_back();
    if (topology_->is_nic(at) || explored[at]) continue;
    explored[at] = true;
    for (const PortIndex index : next_hops(at, destination)) {
      used.push_back(topology_->port_id(at, index));
      switches.push_back(topology_->port(used.back()).peer);
    }
  }
  return used;
}

std::vector<PortId> Routes::route(NodeId source, NodeId destination) const {
  const std::vector<PortIndex> first = first_hops(source, destination);
  return first.empty() ? std::vector<PortId>{} : route_by(topology_->port_id(source, first.front()), destination);
}

}  // namespace fabricsim
