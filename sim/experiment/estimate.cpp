#include "experiment/estimate.hpp"

namespace fabricsim {

/// Nothing can finish before its busiest NIC has sent, or received, all its bytes.
std::optional<Time> estimate_time(const Traffic& traffic, const Topology& topology, const Framing& framing) {
  if (const auto& training = traffic.facts.training) return training->ideal_step;
  std::vector<std::array<double, 2>> bits(topology.nics());
  for (const Traffic::Demand& demand : traffic.demands()) {
    const auto on_wire = static_cast<double>(demand.bytes + divide_up(demand.bytes, framing.mtu) * framing.overhead);
    bits[demand.from][0] += 8 * on_wire;
    bits[demand.to][1] += 8 * on_wire;
  }
  double seconds = 0;
  for (NodeId nic = 0; nic < topology.nics(); ++nic) {
    if (const double most = std::ranges::max(bits[nic]); most > 0) {
      seconds = std::max(seconds, most / topology.capacity(nic).bps);
    }
  }
  return seconds > 0 ? std::optional(from_seconds(seconds / static_cast<double>(traffic.facts.iterations)))
                     : std::nullopt;
}

}  // namespace fabricsim
