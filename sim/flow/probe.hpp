#pragma once

#include "fabric/connections.hpp"
#include "flow/paths.hpp"

namespace fabricsim {

/// How a connection is used: it keeps `window` messages of `size` unacknowledged.
struct TrafficPattern {
  Bytes size;
  std::int64_t window;
  int qps;
  bool splits;
  int sharers = 1;           ///< The connection gets one part in so many of its NIC's rate.
  bool ends_on_ack = false;  ///< Otherwise it is done when its last message has arrived.

  auto operator<=>(const TrafficPattern&) const = default;
};

/// Connections that meet at one switch port.
struct FanIn {
  int connections = 1;
  int per_nic = 1;
  Rate nic_rate{};  ///< Of each port of a sender. Without it, the links are as on the real route.
  Rate port_rate{};

  auto operator<=>(const FanIn&) const = default;
};

/// A small packet-level simulation of one connection, or of a fan-in of identical ones, on a copy of its route.
class Probe {
 public:
  struct Record {
    std::vector<double> arrivals;  ///< Of each message that got through, in seconds from the first posting.
    std::vector<std::int64_t> timeouts_by_arrival;  ///< Running totals.
    std::vector<double> postings;
    std::vector<float> queue;  ///< Of a fan-in: the seconds that a packet waits in the switches, at equal intervals.
    Time start{};
    double mean_end = 0;  ///< Over the connections of a fan-in.
    double end = 0;       ///< The last acknowledgment, or the failure.
    std::optional<Notice::Kind> failure;
    std::int64_t resent = 0;
    std::int64_t timeouts = 0;
    std::int64_t tail_resends = 0;
    bool paused = false;
    bool marked = false;
  };

  Probe(const Provisioning& fabric, const Switches& switches, Time host_latency, const FlowConnection& connection,
        const TrafficPattern& pattern, Random random, FanIn fan_in = {});

  /// `drops` sees each data packet as it reaches the receiver, and each reply as it reaches the sender. `warm_up`
  /// messages go first and are not recorded. In a fan-in, each connection sends `messages`.
  Record run(std::int64_t messages, const std::function<bool(const Packet&)>& drops = {},
             std::int64_t warm_up = 0) const;
  /// Loses every packet, or every reply, for as long as the outage lasts.
  Record run_through(const FaultSchedule& outage, std::int64_t messages, std::int64_t warm_up,
                     bool spares_data = false) const;

 private:
  Record run_under(const std::shared_ptr<Fault>& fault, std::int64_t messages, std::int64_t warm_up) const;
  std::int64_t window_for(std::int64_t messages) const;
  float queue_seconds(const Fabric& fabric, Time now) const;
  Record stream(Fabric& fabric, Connections& connections, std::int64_t messages, Time& now) const;

  const Transport& transport_;
  TrafficPattern pattern_;
  FanIn fan_in_;
  Time host_latency_;
  Random random_;
  int chains_;
  Topology topology_;
  Routes routes_;
  Places places_;
  Provisioning provisioning_;
};

}  // namespace fabricsim
