#pragma once

#include <algorithm>
#include <span>

#include "topology/host_link.hpp"
#include "topology/port_counters.hpp"
#include "topology/routes.hpp"

namespace fabricsim {

/// As a profiler would show it.
struct RankPace {
  HostId host;
  std::uint32_t gpu;  ///< Within the host.
  double pace;        ///< Its compute time for a unit of work.
};

/// All that the diagnosis may know of a run: the wiring, the routing tables, and counters. It has no faults.
struct Telemetry {
  const Topology& topology;
  const Routes& routes;
  bool hashes_flows;  ///< The switches use ECMP.
  double seconds;
  std::span<const PortCounters> ports;  ///< By PortId.
  std::vector<bool> runs_dcqcn;         ///< By NIC: whether nearly all of its traffic does.
  std::vector<HostLink> host_links;
  std::vector<std::pair<std::string, std::vector<RankPace>>> ranks;  ///< By training job.

  auto port_ids() const { return std::views::iota(PortId{0}, static_cast<PortId>(ports.size())); }
  double sending(PortId id) const { return to_seconds(ports[id].sending); }
  /// The seconds that its bytes would take at the rate that its cable was built for.
  double nominal_sending(PortId id) const {
    return 8 * static_cast<double>(ports[id].tx_bytes) / topology.port(id).rate.bps;
  }
  /// Its peak queue, discounted by the time that it was idle, since a peak may be brief.
  double backlog(PortId id) const {
    return static_cast<double>(ports[id].peak_queue) * (sending(id) / seconds + paused_share(id));
  }
  double paused_share(PortId id) const { return std::min(1.0, to_seconds(ports[id].paused) / seconds); }
  /// How long the fabric was at work, which compute can make far less than the run.
  double busiest_seconds() const {
    const auto busy = [](const PortCounters& port) { return port.sending + port.paused; };
    return std::min(seconds, to_seconds(busy(std::ranges::max(ports, {}, busy))));
  }
};

}  // namespace fabricsim
