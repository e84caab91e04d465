#include "cli/drawing.hpp"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/quantity.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

/// From the NICs upwards.
std::vector<Tier> with_nics(const Topology& topology, std::vector<Tier> tiers) {
  std::vector<NodeId> nics(topology.nics());
  std::iota(nics.begin(), nics.end(), 0);
  tiers.insert(tiers.begin(), {topology.nics_per_host() == 1 ? "host" : "NIC", nics});
  return tiers;
}

std::string draw_boxes(const Topology& topology, const std::vector<NodeId>& nodes) {
  constexpr std::size_t widest = 90;
  const auto box = [&](NodeId node) { return "[" + topology.name(node) + "]"; };
  std::string row;
  std::size_t drawn = 0;
  for (; drawn + 1 < nodes.size() && (row.size() + 3 * box(nodes.back()).size() < widest || drawn + 2 == nodes.size());
       ++drawn) {
    row += box(nodes[drawn]) + " ";
  }
  return row + (drawn + 1 < nodes.size() ? fmt::format("... {} more ... ", nodes.size() - drawn - 1) : "") +
         box(nodes.back());
}

/// The cables from one node to a sorted set of others: "4 x 400Gbps to spine0, spine1, spine2, spine3".
std::string describe_cables(const Topology& topology, NodeId node, const std::vector<NodeId>& among) {
  std::map<Rate, std::size_t> by_rate;
  std::vector<std::string> peers;
  for (const PortId id : topology.ports_of(node)) {
    const Port& port = topology.port(id);
    if (!std::ranges::binary_search(among, port.peer)) continue;
    ++by_rate[port.rate];
    if (peers.empty() || peers.back() != topology.name(port.peer)) peers.push_back(topology.name(port.peer));
  }
  if (peers.size() > 4) peers = {peers[0], peers[1], "...", peers.back()};
  std::vector<std::string> bundles;
  bundles.reserve(by_rate.size());
  for (const auto& [rate, count] : by_rate) bundles.push_back(fmt::format("{} x {}", count, show(rate)));
  return peers.empty()
             ? ""
             : fmt::format("  |  {}: {} to {}\n", topology.name(node), join(bundles, " + "), join(peers, ", "));
}

std::string draw_cables(const Topology& topology, const std::vector<NodeId>& from, const std::vector<NodeId>& to) {
  constexpr std::size_t most_listed = 8;
  std::vector<std::string> lines;
  for (const NodeId node : from) {
    if (std::string line = describe_cables(topology, node, to); !line.empty()) lines.push_back(std::move(line));
  }
  if (lines.size() > most_listed) {
    lines = {lines[0], lines[1], fmt::format("  |  ... {} more ...\n", lines.size() - 3), lines.back()};
  }
  return join(lines, "");
}

template <class Visit>
void for_each_cable(const Topology& topology, Visit&& visit) {
  for (PortId id = 0; id < topology.ports().size(); ++id) {
    if (id < topology.port(id).opposite) visit(topology.port(id));
  }
}

}  // namespace

std::string draw_as_text(const Topology& topology, const std::vector<Tier>& tiers) {
  const std::vector<Tier> levels = with_nics(topology, tiers);
  std::string text;
  for (std::size_t level = levels.size(); level-- > 0;) {
    const std::vector<NodeId>& nodes = levels[level].switches;
    text += draw_boxes(topology, nodes) + "\n" + draw_cables(topology, nodes, nodes);
    if (level > 0) text += draw_cables(topology, nodes, levels[level - 1].switches);
  }
  return text;
}

void write_dot(std::ostream& out, const Topology& topology, const std::vector<Tier>& tiers) {
  const auto name = [&](NodeId node) { return nlohmann::json(topology.name(node)).dump(); };
  out << "graph fabric {\n  rankdir=BT;\n  node [shape=box];\n";
  for (const Tier& level : with_nics(topology, tiers)) {
    out << "  { rank=same;";
    for (const NodeId node : level.switches) out << ' ' << name(node) << ';';
    out << " }\n";
  }
  for_each_cable(topology, [&](const Port& port) {
    out << fmt::format("  {} -- {} [tooltip=\"{}, {}\"];\n", name(port.node), name(port.peer), show(port.rate),
                       show(port.delay));
  });
  out << "}\n";
}

void write_layout(std::ostream& out, const Topology& topology, const std::vector<Tier>& tiers,
                  const std::string& title) {
  nlohmann::json layout{{"title", title}, {"tiers", nlohmann::json::array()}, {"cables", nlohmann::json::array()}};
  for (const Tier& level : with_nics(topology, tiers)) {
    std::vector<std::string> names;
    std::ranges::transform(level.switches, std::back_inserter(names), [&](NodeId node) { return topology.name(node); });
    layout["tiers"].push_back({{"name", level.name}, {"nodes", names}});
  }
  for_each_cable(topology, [&](const Port& port) {
    layout["cables"].push_back({topology.name(port.node), topology.name(port.peer), show(port.rate)});
  });
  out << layout << '\n';
}

}  // namespace fabricsim
