// A pause travels against the traffic, so it is followed with the traffic, from each paused port to the node that sent
// it.

#include <algorithm>
#include <map>

#include "diagnosis/checks.hpp"

namespace fabricsim::check {
namespace {

/// By node. What waits there is what fills the switch's buffer, and so makes it send pauses.
std::vector<PortId> longest_queues(const Telemetry& telemetry) {
  std::vector<PortId> longest(telemetry.topology.nodes());
  for (NodeId node = 0; node < longest.size(); ++node) {
    const auto ports = telemetry.topology.ports_of(node);
    if (ports.empty()) continue;
    longest[node] = std::ranges::max(ports, {}, [&](PortId id) { return telemetry.backlog(id); });
  }
  return longest;
}

PortId root_of(const Telemetry& telemetry, const std::vector<PortId>& longest, PortId paused) {
  // A port that is paused far less than the one before it is congested on its own account.
  constexpr double passes_on = 0.25;
  std::vector<PortId> path;
  for (PortId port = paused; std::ranges::count(path, port) == 0;) {
    path.push_back(port);
    const Port& cable = telemetry.topology.port(port);
    if (telemetry.topology.is_nic(cable.peer)) return cable.opposite;
    const PortId next = longest[cable.peer];
    if (telemetry.paused_share(next) < passes_on * telemetry.paused_share(port)) return next;
    port = next;
  }
  return path.back();  // A cycle has no root.
}

}  // namespace

std::vector<std::pair<PortId, PortId>> roots_of_pauses(const Telemetry& telemetry) {
  std::vector<std::pair<PortId, PortId>> roots;
  std::vector<PortId> longest;
  for (const PortId id : telemetry.port_ids()) {
    if (telemetry.paused_share(id) <= noticeable) continue;
    if (longest.empty()) longest = longest_queues(telemetry);
    roots.emplace_back(id, root_of(telemetry, longest, id));
  }
  return roots;
}

/// The tree whose ports were paused longest.
std::optional<Finding> pause_tree(const Telemetry& telemetry) {
  constexpr std::size_t most_victims = 32;
  std::vector<std::pair<PortId, PortId>> roots = roots_of_pauses(telemetry);
  if (roots.empty()) return std::nullopt;
  std::map<PortId, double> microseconds;
  for (const auto& [paused, root] : roots) microseconds[root] += to_microseconds(telemetry.ports[paused].paused);
  const auto largest = *std::ranges::max_element(microseconds, {}, [](const auto& tree) { return tree.second; });
  std::erase_if(roots, [&](const auto& each) { return each.second != largest.first || each.first == largest.first; });
  std::ranges::stable_sort(roots, std::greater{}, [&](const auto& each) { return telemetry.ports[each.first].paused; });
  Finding finding{"", "pause_tree", telemetry.topology.port_name(largest.first), largest.second, {}, std::ssize(roots)};
  for (const PortId victim : roots | std::views::keys | std::views::take(most_victims)) {
    finding.others.push_back(telemetry.topology.port_name(victim));
  }
  return finding;
}

}  // namespace fabricsim::check
