#include "flow/transfer_cost.hpp"

#include "flow/thresholds.hpp"

namespace fabricsim {
namespace {

/// With adaptive multipath each path is a subflow. Otherwise there is one, and every path carries an equal part of it.
std::vector<Subflow> make_subflows(const Paths& paths, const FlowConnection& connection, std::size_t qp,
                                   double wire_bytes) {
  const std::span<const Path> own = connection.paths.subspan(qp * connection.paths_per_qp(), connection.paths_per_qp());
  const bool is_adaptive = connection.transport->spread().adapts;
  const auto count = static_cast<double>(own.size());
  std::vector<Subflow> subflows;
  std::map<PortId, double> seconds;
  for (const Path& path : own) {
    path.for_each_port([&](PortId port, double share) {
      seconds[port] += 8 * wire_bytes * share / (is_adaptive ? 1 : count) / paths.rate(port).bps;
    });
    if (!is_adaptive && &path != &own.back()) continue;
    Subflow& subflow = subflows.emplace_back(Subflow{{}, 1 / wire_bytes / (is_adaptive ? count : 1)});
    for (const auto& [port, time] : std::exchange(seconds, {})) subflow.uses.push_back({port, time});
  }
  return subflows;
}

/// A message that is too long to probe whole is taken as a stream of pieces, each more than enough to fill the route.
std::int64_t count_pieces(const FlowConnection& connection, const PathFacts& route, Bytes size) {
  const Framing& framing = connection.transport->framing();
  return divide_up(size,
                   framing.mtu * std::max(threshold::most_packets_per_piece, framing.packets_per_round_trip(route)));
}

TrafficPattern pattern_of(Bytes size, std::int64_t pieces) {
  return {.size = size / pieces,
          .window = std::min(pieces, threshold::pieces_in_flight),
          .qps = 1,
          .splits = false,
          .ends_on_ack = true};
}

}  // namespace

double TransferCost::draw_wait(double elapsed, Random& random) const {
  if (timer == 0 || (timeouts == 0 && !failure)) return 0;
  const double stalled = failure ? seconds : std::min(seconds, timeouts * timer);
  const double has_stalled_yet = stalled == seconds ? 1 : std::min(1.0, elapsed * timeouts / (seconds - stalled));
  return random.chance(has_stalled_yet * stalled / seconds) ? timer - std::fmod(elapsed, timer) : 0;
}

TransferCost cost_without_route(FlowContext& context, Paths::Id id) {
  const FlowConnection& connection = context.paths.connection(id);
  const LossDelay end =
      context.probes.find(connection, context.probes.route(connection), pattern_of(1, 1)).without_route();
  return {std::make_shared<std::vector<Subflow>>(1, Subflow{{}, 1}), end.blocking,
          TransferCost::Failure{id, end.failure.value(), 0}};
}

TransferCost message_cost(FlowContext& context, Paths::Id id, std::size_t qp, Bytes size,
                          const std::vector<Use>& in_hosts, bool is_first) {
  const FlowConnection& connection = context.paths.connection(id);
  if (connection.paths.empty()) return cost_without_route(context, id);
  const PathFacts route = context.probes.route(connection);
  const std::int64_t pieces = count_pieces(connection, route, size);
  Response& response = context.probes.find(connection, route, pattern_of(size, pieces));

  const WireLoad load(*connection.transport, size, 1);
  const Loss loss = connection.loss_of(qp);
  TransferCost cost{.subflows = {},
                    .seconds = is_first ? response.loss_free().cold_start : 0,
                    .lost = load.packets * loss.data.chance};
  const double per_piece =
      response.loss_free().stream_per_byte * static_cast<double>(size) / static_cast<double>(pieces);
  LossSampler loss_sampler = response.loss_sampler(loss, is_first, context.random);
  double lateness = 0;
  for (std::int64_t piece = 0; piece < pieces && !cost.failure; ++piece) {
    const LossDelay loss_delay = loss_sampler.draw(piece + 1 == pieces, context.random);
    cost.seconds += per_piece + loss_delay.blocking;
    lateness = loss_delay.lateness;
    if (loss_delay.failure) {
      cost.failure = {id, *loss_delay.failure, static_cast<double>(piece) / static_cast<double>(pieces)};
    }
  }
  cost.resent = loss_sampler.resent_per_message() * static_cast<double>(pieces);
  cost.timeouts = loss_sampler.timeouts();
  cost.timer = to_seconds(connection.transport->first_timeout());
  const double sent = cost.failure ? cost.failure->share_done : 1 + cost.resent / load.packets;
  std::vector<Subflow> subflows = make_subflows(context.paths, connection, qp, std::max(1.0, load.bytes * sent));
  for (Subflow& subflow : subflows) {
    for (const Use& use : in_hosts) subflow.uses.push_back({use.resource, use.seconds * sent});
  }
  cost.subflows = std::make_shared<std::vector<Subflow>>(std::move(subflows));
  cost.latency = response.latency(size) + lateness;
  cost.reply_latency = response.reply_latency();
  return cost;
}

double congestion_slowdown(FlowContext& context, const MaxMinSolver& solver, Paths::Id id, Bytes size,
                           const TransferCost& cost) {
  const std::vector<Use>& uses = cost.subflows->front().uses;
  const auto is_port = [&](const Use& use) { return use.resource < context.topology.ports().size(); };
  if (std::ranges::count_if(uses, is_port) < 2) return 1;
  // The NIC's port has the lowest number.
  RouteLoad route_load{solver.demand(uses.front().resource), 0, 0};
  for (const Use& use : uses | std::views::drop(1) | std::views::filter(is_port)) {
    route_load.in_fabric = std::max(route_load.in_fabric, solver.demand(use.resource));
  }
  route_load.seconds = route_load.in_fabric * uses.front().seconds;
  const FlowConnection& connection = context.paths.connection(id);
  const PathFacts route = context.probes.route(connection);
  return context.probes.find(connection, route, pattern_of(size, count_pieces(connection, route, size)))
      .congestion_slowdown(route_load);
}

}  // namespace fabricsim
