#pragma once

#include "flow/transfer_cost.hpp"
#include "workload/nccl/plan.hpp"

namespace fabricsim {

/// The load that one phase of a collective puts on links and hosts, and how fast that lets each of its hops go.
struct PhaseLoad {
  /// Seconds for all of a hop's slices.
  struct HopLoad {
    double busiest = 0;               ///< The busy time of the busiest resource that the hop uses.
    double at_nic = 0;                ///< The same among the host's resources and NIC ports.
    double in_fabric = 0;             ///< The same among the switches' ports.
    PortId busiest_port = 0;          ///< Of the switches'.
    std::uint32_t first_transit = 0;  ///< In `transits`, where it has one for each QP that takes turns.
    bool waits_for_proxy = false;     ///< The busiest resource is the receiver's proxy thread.
  };

  std::vector<Use> uses;
  double bytes_per_qp = 0;  ///< Of the busiest active QP, or of the largest hop if none leaves its host.
  std::vector<HopLoad> hops;
  /// Like `busiest`, but counting only the hops that send at the same moment.
  std::vector<float> transits;
};

/// How many QPs a connection's slices go to round-robin; 1 if every slice is split over all of them.
inline std::size_t turns_of(const FlowConnection& connection) { return connection.splits ? 1 : connection.qps(); }

/// How many of a hop's slices are under way at once. In a ring each waits for one that came a step earlier.
inline std::int64_t slices_in_flight(const Pipeline& pipeline) {
  const Schedule& schedule = pipeline.schedule;
  return std::min(schedule.slices(), schedule.lag() > 0 ? schedule.lag() : pipeline.window);
}

inline TrafficPattern slice_pattern(const Pipeline& pipeline, Bytes volume, const FlowConnection& connection) {
  const std::int64_t slices = pipeline.schedule.slices();
  return {divide_up(volume, slices), std::min(pipeline.window, slices), connection.transport->qps(), connection.splits};
}

/// Computes PhaseLoads. It reuses its buffers from one phase to the next.
class LoadCalculator {
 public:
  LoadCalculator(FlowContext& context, const ServerModel& servers);

  /// `connections` is indexed by Hop::connection, and each has a route.
  PhaseLoad compute_load(const Phase& phase, std::span<const Paths::Id> connections);

 private:
  struct HopTraffic {
    const Pipeline* pipeline;
    const Hop* hop;
    const FlowConnection* connection;  ///< Null inside a host.
    double payload;
    double wire_bytes;
    std::int64_t slices;
    std::int64_t in_flight;
    std::uint32_t depth;
    std::size_t first_weight;
    double start = 0;  ///< Seconds from the phase's start to its first slice, by the transits alone.
  };

  void list_traffic(const Phase& phase, std::span<const Paths::Id> connections);
  template <class Action>
  void for_each_use(const HopTraffic& traffic, std::optional<std::size_t> turn, const Action& action) const;
  void add(const HopTraffic& traffic, std::optional<std::size_t> turn, double weight = 1);
  double busiest(const HopTraffic& traffic, std::optional<std::size_t> turn) const;
  void find_busiest(const HopTraffic& traffic, PhaseLoad::HopLoad& load) const;
  void clear();
  void close_idle_paths();
  void balance_paths();
  void add_replies();
  void compute_transits(PhaseLoad& load);
  void note_starts(const Phase& phase, const PhaseLoad& load);
  void discount_by_overlap(double length, PhaseLoad& load);

  FlowContext& context_;
  const ServerModel& servers_;
  std::uint32_t ports_;
  std::vector<HopTraffic> traffic_;
  std::vector<float> weights_;  ///< Each path's share of its QP's bytes.
  std::vector<double> seconds_;
  std::vector<std::uint32_t> touched_;
};

}  // namespace fabricsim
