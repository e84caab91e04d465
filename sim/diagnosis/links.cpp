// Cables that go dark, corrupt packets or run slowly.

#include <algorithm>
#include <numeric>

#include "diagnosis/checks.hpp"

namespace fabricsim::check {
namespace {

struct Suspect {
  std::string place;
  double share;
};

/// The smallest place that has nearly all of what was counted at the ports where packets come in: a direction, a cable,
/// a node or all the hosts. Failing that, the worst node. `both_ways` counts a node's links at their far ends too.
Suspect locate(const Topology& topology, const std::vector<double>& by_port, bool both_ways) {
  constexpr double nearly_all = 0.95;
  const double total = std::reduce(by_port.begin(), by_port.end());
  std::vector<double> by_node(topology.nodes());
  for (PortId id = 0; id < by_port.size(); ++id) {
    by_node[topology.port(id).node] += by_port[id];
    if (both_ways) by_node[topology.port(id).peer] += by_port[id];
  }
  const auto arrival = static_cast<PortId>(std::ranges::max_element(by_port) - by_port.begin());
  const auto worst = static_cast<NodeId>(std::ranges::max_element(by_node) - by_node.begin());
  const Port& port = topology.port(arrival);
  const std::array<Suspect, 4> places{
      {{topology.port_name(port.opposite), by_port[arrival] / total},
       {topology.name(port.peer) + "--" + topology.name(port.node),
        (by_port[arrival] + by_port[port.opposite]) / total},
       {topology.name(worst), by_node[worst] / total},
       {"host*", std::reduce(by_node.begin(), by_node.begin() + topology.nics()) / total}}};
  const auto* const found = std::ranges::find_if(places, [](const Suspect& each) { return each.share >= nearly_all; });
  return found != places.end() ? *found : places[2];
}

template <class Count>
std::vector<double> for_each_port(const Telemetry& telemetry, const Count& count) {
  std::vector<double> counts(telemetry.ports.size());
  for (const PortId id : telemetry.port_ids()) counts[id] = static_cast<double>(count(id));
  return counts;
}

}  // namespace

std::optional<Finding> outage(const Telemetry& telemetry) {
  const PortCounters& worst = *std::ranges::max_element(telemetry.ports, {}, &PortCounters::down);
  if (worst.down <= Time{}) return std::nullopt;
  const auto seconds_down = for_each_port(telemetry, [&](PortId id) { return to_seconds(telemetry.ports[id].down); });
  return Finding{"", "outage",        locate(telemetry.topology, seconds_down, true).place, to_microseconds(worst.down),
                 {}, worst.link_downs};
}

std::optional<Finding> lossy_link(const Telemetry& telemetry) {
  const auto errors = for_each_port(telemetry, [&](PortId id) { return telemetry.ports[id].crc_errors; });
  const double total = std::reduce(errors.begin(), errors.end());
  if (total == 0) return std::nullopt;
  const auto [place, share] = locate(telemetry.topology, errors, false);
  return Finding{"", "lossy_link", place, share, {}, std::llround(share * total)};
}

/// A port that takes longer to send its bytes than its rate allows.
std::optional<Finding> slow_link(const Telemetry& telemetry) {
  constexpr double slow = 0.95;
  const auto delay = [&](PortId id) {
    const double nominal = telemetry.nominal_sending(id);
    return nominal < slow * telemetry.sending(id) ? telemetry.sending(id) - nominal : 0;
  };
  const PortId worst = std::ranges::max(telemetry.port_ids(), {}, delay);
  if (delay(worst) < noticeable * telemetry.seconds) return std::nullopt;
  const Topology& topology = telemetry.topology;
  const auto is_slow = for_each_port(telemetry, [&](PortId id) { return delay(topology.port(id).opposite) > 0; });
  const Suspect suspect = locate(topology, is_slow, true);
  const bool is_whole_node = suspect.share == 1 && suspect.place.find("--") == std::string::npos;
  return Finding{"", "slow_link", is_whole_node ? suspect.place : topology.port_name(worst),
                 telemetry.nominal_sending(worst) / telemetry.sending(worst)};
}

}  // namespace fabricsim::check
