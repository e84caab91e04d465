// The three places where DCQCN's loop can be broken: the switch marks, the receiver sends CNPs, the sender obeys them.

#include <algorithm>

#include "diagnosis/checks.hpp"

namespace fabricsim::check {
namespace {

/// The NIC that runs DCQCN with the highest count, if that is enough to go by.
template <class Count>
std::optional<Finding> at_worst_nic(const Telemetry& telemetry, const char* kind, const Count& count) {
  const Topology& topology = telemetry.topology;
  const auto counted = [&](PortId id) { return telemetry.runs_dcqcn[topology.port(id).node] ? count(id) : 0; };
  const auto ports = std::views::iota(PortId{0}, topology.nic_ports());
  const PortId worst = std::ranges::max(ports, {}, counted);
  if (counted(worst) < least_events) return std::nullopt;
  std::vector<bool> is_alike(topology.nics());
  for (const PortId id : ports) {
    if (counted(id) >= least_events) is_alike[topology.port(id).node] = true;
  }
  return Finding{"",
                 kind,
                 topology.name(topology.port(worst).node),
                 static_cast<double>(std::ranges::count(is_alike, true)),
                 {},
                 counted(worst)};
}

}  // namespace

std::optional<Finding> marks_without_cnps(const Telemetry& telemetry) {
  return at_worst_nic(telemetry, "marks_without_cnps", [&](PortId id) {
    const auto own = telemetry.topology.ports_of(telemetry.topology.port(id).node);
    const bool answers = std::ranges::any_of(own, [&](PortId each) { return telemetry.ports[each].cnp_sent > 0; });
    return answers ? 0 : telemetry.ports[id].marks_received;
  });
}

std::optional<Finding> cnps_ignored(const Telemetry& telemetry) {
  return at_worst_nic(telemetry, "cnps_ignored", [&](PortId id) { return telemetry.ports[id].cnp_ignored; });
}

/// ECN should act long before a queue causes pauses, or delays a packet by many round trips.
std::optional<Finding> queue_without_marks(const Telemetry& telemetry) {
  constexpr Time past_usual_kmin = 40us;
  constexpr Time usual_kmax = 128us;
  if (std::ranges::count(telemetry.runs_dcqcn, true) == 0) return std::nullopt;
  const Topology& topology = telemetry.topology;
  std::vector<bool> is_root(telemetry.ports.size());
  for (const auto& [paused, root] : roots_of_pauses(telemetry)) is_root[root] = true;
  const auto unmarked_queue = [&](PortId id) {
    const PortCounters& port = telemetry.ports[id];
    const Port& cable = topology.port(id);
    if (topology.is_nic(cable.peer) && !telemetry.runs_dcqcn[cable.peer]) return 0.0;
    const bool is_deep = port.peak_queue > cable.rate.bytes_in(is_root[id] ? past_usual_kmin : usual_kmax);
    // A paused port's packets may all have been marked before they came.
    return is_deep && port.ecn_marked == 0 && telemetry.paused_share(id) < noticeable ? telemetry.backlog(id) : 0;
  };
  const PortId worst = std::ranges::max(telemetry.port_ids(), {}, unmarked_queue);
  if (unmarked_queue(worst) == 0) return std::nullopt;
  return Finding{"", "queue_without_marks", topology.port_name(worst),
                 static_cast<double>(telemetry.ports[worst].peak_queue)};
}

}  // namespace fabricsim::check
