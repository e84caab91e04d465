// A pause travels against the traffic, so it is followed with the traffic, from each paused port to the node that sent
// it.

#include <algorithm>
#include <map>

#include "diagnosis/checks.hpp"

namespace fabricsim::check {
namespace {

/// The port of the next node that made it pause this one: a NIC's own, or the switch's with most waiting.
PortId cause_of(const Telemetry& telemetry, PortId paused) {
  const Port& cable = telemetry.topology.port(paused);
  if (telemetry.topology.is_nic(cable.peer)) return cable.opposite;
  return std::ranges::max(telemetry.topology.ports_of(cable.peer), {}, [&](PortId id) {
    return telemetry.topology.port(id).peer == cable.node ? 0 : telemetry.backlog(id);
  });
}

/// From a paused port to the root or, if it meets a cycle, until a port comes a second time.
std::vector<PortId> follow(const Telemetry& telemetry, PortId paused) {
  // A port that is paused far less than the one before it is congested on its own account.
  constexpr double passes_on = 0.25;
  for (std::vector<PortId> path{paused};;) {
    const PortId next = cause_of(telemetry, path.back());
    const bool ends = telemetry.topology.is_nic(telemetry.topology.port(next).node) ||
                      std::ranges::count(path, next) > 0 ||
                      telemetry.paused_share(next) < passes_on * telemetry.paused_share(path.back());
    path.push_back(next);
    if (ends) return path;
  }
}

/// Empty if the path has none.
std::span<const PortId> cycle_in(const std::vector<PortId>& path) {
  return {std::ranges::find(path, path.back()), path.end() - 1};
}

}  // namespace

std::vector<std::pair<PortId, PortId>> roots_of_pauses(const Telemetry& telemetry) {
  std::vector<std::pair<PortId, PortId>> roots;
  for (const PortId id : telemetry.port_ids()) {
    if (telemetry.paused_share(id) <= noticeable) continue;
    const std::vector<PortId> path = follow(telemetry, id);
    roots.emplace_back(id, cycle_in(path).empty() ? path.back() : std::ranges::min(cycle_in(path)));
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
  const PortId member = std::ranges::find(roots, largest.first, &std::pair<PortId, PortId>::second)->first;
  if (const std::vector<PortId> path = follow(telemetry, member); !cycle_in(path).empty()) {
    Finding finding{"", "pause_cycle", telemetry.topology.port_name(path.back()), largest.second};
    for (const PortId id : cycle_in(path).subspan(1)) finding.others.push_back(telemetry.topology.port_name(id));
    return finding;
  }
  std::erase_if(roots, [&](const auto& each) { return each.second != largest.first || each.first == largest.first; });
  std::ranges::stable_sort(roots, std::greater{}, [&](const auto& each) { return telemetry.ports[each.first].paused; });
  Finding finding{"", "pause_tree", telemetry.topology.port_name(largest.first), largest.second, {}, std::ssize(roots)};
  for (const PortId victim : roots | std::views::keys | std::views::take(most_victims)) {
    finding.others.push_back(telemetry.topology.port_name(victim));
  }
  return finding;
}

}  // namespace fabricsim::check
