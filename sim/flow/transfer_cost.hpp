#pragma once

#include "flow/max_min_solver.hpp"
#include "flow/response.hpp"

namespace fabricsim {

/// How long a transfer would take with the fabric to itself, and the resources that it uses meanwhile. Resources are
/// numbered through the ports, and then on through the hosts' own.
struct TransferCost {
  struct Failure {
    Paths::Id connection;
    Notice::Kind kind;
    double share_done;
  };

  std::shared_ptr<const std::vector<Subflow>> subflows;
  double seconds = 0;
  std::optional<Failure> failure{};  ///< If set, `seconds` is when it comes.
  double lost = 0;                   ///< Packets, like `resent`.
  double resent = 0;
  double timeouts = 0;
  double timer = 0;    ///< The length of each timeout, in seconds.
  double latency = 0;  ///< Of a message, from the end of its sending to its arrival.
  double reply_latency = 0;

  /// Draws what is left of a timeout that the transfer may be waiting for, `elapsed` seconds after it began.
  double draw_wait(double elapsed, Random& random) const;
};

/// What costs are computed from.
struct FlowContext {
  const Topology& topology;
  Paths& paths;
  ProbeCache& probes;
  Random random;
};

/// The cost of a transfer on a connection that has no route: the time until it fails.
TransferCost cost_without_route(FlowContext& context, Paths::Id id);

/// The cost of one QP's piece of a message, which also uses the host resources `in_hosts`. Only a connection's first
/// message pays for its cold start.
TransferCost message_cost(FlowContext& context, Paths::Id id, std::size_t qp, Bytes size,
                          const std::vector<Use>& in_hosts, bool is_first);
/// How many times longer that piece keeps its links than ideal sharing would, among the transfers that are there now.
double congestion_slowdown(FlowContext& context, const MaxMinSolver& solver, Paths::Id id, Bytes size,
                           const TransferCost& cost);

}  // namespace fabricsim
