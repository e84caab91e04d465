#pragma once

#include "fabric/scheduler.hpp"

namespace fabricsim {

/// The packet-level network of one run. It moves in steps no longer than the host's latency: whatever is posted during
/// a step reaches its NIC in a later one, so no step ever needs undoing.
class Fabric {
 public:
  Fabric(const Provisioning& provisioning, const FaultPlan& faults, Time host_latency, Random random,
         const Scheduling& scheduling = {});

  /// The NICs must be able to reach each other. For `tally`, see QpSetup.
  QpId open(NodeId source, NodeId destination, const Transport& transport, std::size_t lane,
            const PcieLimits& pcie = {}, Bytes* tally = nullptr);
  void post(Time now, QpId qp, Bytes size);
  void hold(QpId qp, Time from, Time until) { qps_.sending[qp].sender->hold(from, until); }

  /// The start of the next step that may have work in it, or `never`.
  Time next_step() const;
  /// Steps start at multiples of this.
  Time step_length() const { return step_; }
  /// Simulates that step, and returns what the QPs reported during it, in an order that no scheduler affects.
  std::vector<Notice> step();

  const Delivery& delivered(QpId qp) const { return qps_.receiving[qp].receiver->delivered(); }
  const Sender& sender(QpId qp) const { return *qps_.sending[qp].sender; }
  std::vector<PortCounters> port_counters(Time now) const;
  /// Samples the queues and counters into `reading`, reusing its memory.
  void read(Time now, FabricReading& reading) const;
  const Endpoint& endpoint(NodeId nic) const { return nodes_.nics[nic].endpoint(); }
  /// One of the NICs' counts, summed over them.
  std::int64_t total(std::int64_t Endpoint::* count) const;
  FrameCounts frames() const;

  /// Names the ports, if flow control has stopped some that wait on each other in a circle.
  std::optional<std::string> describe_deadlock() const;
  /// The names of the faults that made no difference to any packet up to `now`.
  std::vector<std::string> faults_not_met(Time now) const;

 private:
  struct Ends {
    NodeId source;
    NodeId destination;
    PortMask ports;
    Time post_delay;
  };

  PortMask choose_ports(NodeId source, NodeId destination, const Transport& transport);
  std::vector<PortId> ports_in(NodeId nic, PortMask mask) const;
  std::vector<bool> ports_on_routes() const;

  const Provisioning& provisioning_;
  const Topology& topology_;
  Time host_latency_;
  Time window_;
  Time step_;
  std::vector<ThreadContext> contexts_;
  FabricContext fabric_context_;
  RoutePlanner planner_;
  QpTable qps_;
  std::vector<Ends> ends_;
  std::vector<std::uint32_t> port_turns_;
  Nodes nodes_;
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace fabricsim
