#pragma once

#include <numbers>

#include "flow/transfer_cost.hpp"

namespace fabricsim {

/// What other transfers do to one transfer at one resource, besides taking their share of its capacity.
struct Contention {
  double stretch = 1;  ///< How many times longer it takes to send a slice there.
  double wait = 0;     ///< Seconds in the queue before that.
};

/// The index for one of so many visits to `count` items. Steps of the golden ratio fall in with no period of theirs.
inline std::size_t pick_evenly(std::size_t visit, std::size_t visits, std::size_t count) {
  if (visits >= count) return visit;
  const double turns = static_cast<double>(visit) * std::numbers::phi;
  return static_cast<std::size_t>((turns - std::floor(turns)) * static_cast<double>(count));
}

/// The max-min solver gives mean rates. This estimates the queues and the taking of turns that come with them, which
/// decide the time of whatever is short or waits on round trips.
class CrossTraffic {
 public:
  using Id = MaxMinSolver::Id;

  /// The switch port where a message meets most congestion that it cannot avoid.
  struct Bottleneck {
    PortId port;
    const Congestion* congestion;
  };

  /// A collective, with the weight and the rate of its one subflow.
  struct Viewer {
    Id id;
    double weight;
    double rate;
  };

  CrossTraffic(const FlowContext& context, const MaxMinSolver& solver)
      : context_(context),
        solver_(solver),
        crowded_queues_(context.topology.ports().size()),
        nic_demands_(context.topology.nic_ports()) {}

  void add(Id id, const TransferCost& cost);
  void remove(Id id, const TransferCost& cost);

  Contention contention(const Viewer& viewer, const Use& use, Time now);
  /// The transfers that share resources with a collective, or with a sample of them. Crowds are left out.
  std::vector<Id> neighbours(Id id, const TransferCost& cost, Time now) const;
  /// The mean over a message's paths of the seconds that it waits behind others in the switches.
  double queueing(Id id, const TransferCost& cost, Time now);
  std::optional<Bottleneck> bottleneck(Id id, const TransferCost& cost, Time now) const;

 private:
  struct QueueReading {
    double seconds = 0;
    Time stale_at{};
  };

  void count_demand(const TransferCost& cost, double sign);
  template <class Action>
  void for_each_other(std::uint32_t resource, std::optional<Id> own, Time now, const Action& action) const;
  double offered_rate(Id id) const;
  PortLoad load_at(PortId port, Id viewer, std::optional<Id> left_out, Time now) const;
  double queue_at_port(PortId port, Id own, Time now);
  QueueReading read_queue(PortId port, Id own, Time now) const;
  double queue_in_host(std::uint32_t resource, Id own, Time now) const;
  bool is_switch_port(std::uint32_t resource) const {
    return resource >= context_.topology.nic_ports() && resource < context_.topology.ports().size();
  }
  bool is_saturated_port(std::uint32_t resource) const {
    return is_switch_port(resource) && solver_.utilization(resource) >= threshold::saturated;
  }
  double bytes_per_second(PortId port) const { return context_.paths.rate(port).bps / 8; }

  const FlowContext& context_;
  const MaxMinSolver& solver_;
  std::unordered_map<Id, Source> sources_;
  std::vector<QueueReading> crowded_queues_;  ///< By port.
  std::int64_t collectives_ = 0;
  std::vector<double> nic_demands_;  ///< By NIC port: how many times over its transfers would fill it.
};

}  // namespace fabricsim
