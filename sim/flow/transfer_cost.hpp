#pragma once

#include "flow/response.hpp"
#include "flow/sharing.hpp"

namespace fabricsim {

/// What a transfer would take with the fabric to itself, and what it needs of it meanwhile. Resources are numbered
/// through the ports, and then on through the hosts' own.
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
  double timer = 0;    ///< How long each of those timeouts is.
  double latency = 0;  ///< Of a message, from the end of its sending to its arrival.
  double reply_latency = 0;

  /// What is left of a timer that the transfer may be waiting out, after so long at this price.
  double draw_wait(double elapsed, Random& random) const;
};

/// What prices are worked out from.
struct FlowContext {
  const Topology& topology;
  Paths& paths;
  Responses& responses;
  Random random;
};

/// The price of a connection that has no route.
TransferCost cost_without_route(FlowContext& context, Paths::Id id);

/// For one QP's piece of a message, which also needs `in_hosts`. Only a connection's first message pays for its cold
/// start.
TransferCost message_cost(FlowContext& context, Paths::Id id, std::size_t qp, Bytes size,
                          const std::vector<Use>& in_hosts, bool is_first);
/// How many times longer that piece keeps its links than ideal sharing would, among the transfers that are there now.
double crowding_penalty(FlowContext& context, const Sharing& sharing, Paths::Id id, Bytes size,
                        const TransferCost& cost);

}  // namespace fabricsim
