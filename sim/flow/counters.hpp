#pragma once

#include "flow/transfer_cost.hpp"

namespace fabricsim {

/// What the NICs' and ports' counters would show, as far as flow fidelity can estimate it.
struct FlowCounters {
  FlowCounters(std::size_t ports, std::size_t host_resources)
      : sent(ports), sending(ports), host_busy(host_resources) {}

  void add_start(const TransferCost& cost) {
    lost += cost.lost_at_first;
    resent += cost.lost_at_first;
  }

  /// A transfer has done this share of its work at this cost.
  void add_progress(const Paths& paths, const TransferCost& cost, double share) {
    lost += share * cost.lost;
    // A probe may steer round a lossy path better than the real connection does, but what is lost must be resent.
    resent += share * (cost.failure ? cost.resent : std::max(cost.resent, cost.lost));
    timeouts += share * cost.timeouts;
    for (const Subflow& subflow : *cost.subflows) {
      for (const Use& use : subflow.uses) {
        const double seconds = share * use.seconds / static_cast<double>(cost.subflows->size());
        if (use.resource < sent.size()) {
          sent[use.resource] += seconds * paths.rate(use.resource).bps / 8;
          sending[use.resource] += seconds;
        } else {
          host_busy[use.resource - sent.size()] += seconds;
        }
      }
    }
  }

  void add_outage(const TransferCost::Outage& outage, const Recovery& recovery) {
    lost_in_outages += outage.connections * recovery.resent;
    resent += outage.connections * recovery.resent;
    timeouts += outage.connections * recovery.timeouts;
  }

  std::vector<double> sent;     ///< Bytes, by port.
  std::vector<double> sending;  ///< Seconds, like the next.
  std::vector<double> host_busy;
  double messages = 0;
  double lost = 0;  ///< Packets, like the next two.
  double lost_in_outages = 0;
  double resent = 0;
  double timeouts = 0;
};

}  // namespace fabricsim
