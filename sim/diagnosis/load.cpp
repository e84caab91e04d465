// The busiest port, and why it is.

#include <algorithm>

#include "diagnosis/checks.hpp"

namespace fabricsim::check {
namespace {

PortId busiest(const Telemetry& telemetry) {
  return std::ranges::max(telemetry.port_ids(), {}, [&](PortId id) { return telemetry.ports[id].sending; });
}

/// Its load over the mean of the ports that its switch hashes among.
double imbalance_at(const Telemetry& telemetry, PortId port) {
  const Topology& topology = telemetry.topology;
  const NodeId node = topology.port(port).node;
  if (!telemetry.hashes_flows || topology.is_nic(node)) return 1;
  const auto mean_load = [&](NodeId at, PortId own, const auto& sending_end) {
    for (const NodeId nic : telemetry.routes.residents()) {
      const std::span<const PortIndex> choices = telemetry.routes.next_hops(at, nic);
      if (choices.size() < 2 || std::ranges::count(choices, topology.index_of(own)) == 0) continue;
      double sum = 0;
      for (const PortIndex index : choices) sum += telemetry.nominal_sending(sending_end(topology.port_id(at, index)));
      return sum / static_cast<double>(choices.size());
    }
    return telemetry.nominal_sending(port);
  };
  // On the way down a port has no siblings, but the switch that it feeds has other ways in.
  const Port& cable = topology.port(port);
  return telemetry.nominal_sending(port) /
         std::min(mean_load(node, port, std::identity{}),
                  mean_load(cable.peer, cable.opposite, [&](PortId id) { return topology.port(id).opposite; }));
}

}  // namespace

/// The busiest port has a cause only if it carries clearly more than any NIC sends, which sets the best possible time.
std::optional<Finding> overload(const Telemetry& telemetry) {
  constexpr double least_extra_share = 0.05;
  constexpr double least_hash_imbalance = 1.4;  // Above what hashing many paths leaves by chance.
  const Topology& topology = telemetry.topology;
  const PortId port = busiest(telemetry);
  const double load = telemetry.nominal_sending(port);
  double at_nic = 0;
  Bytes from_one_nic = 0;
  for (PortId id = 0; id < topology.nic_ports(); ++id) {
    at_nic = std::max(at_nic, telemetry.nominal_sending(id));
    from_one_nic = std::max(from_one_nic, telemetry.ports[id].tx_bytes);
  }
  if (load < least_overload * at_nic || load - at_nic < least_extra_share * telemetry.seconds) return std::nullopt;
  if (topology.is_nic(topology.port(port).peer)) {
    if (telemetry.ports[port].tx_bytes <= from_one_nic) return std::nullopt;
    return Finding{"", "incast", topology.port_name(port), static_cast<double>(telemetry.ports[port].peak_queue)};
  }
  const double imbalance = imbalance_at(telemetry, port);
  if (imbalance <= least_hash_imbalance) return std::nullopt;
  return Finding{"", "hash_collision", topology.port_name(port), imbalance};
}

std::optional<Finding> bottleneck(const Telemetry& telemetry) {
  const PortId port = busiest(telemetry);
  if (telemetry.sending(port) == 0) return std::nullopt;
  return Finding{"", "bottleneck", telemetry.topology.port_name(port),
                 std::min(1.0, telemetry.sending(port) / telemetry.seconds)};
}

}  // namespace fabricsim::check
