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
std::int64_t count_pieces(const FlowConnection& connection, Bytes size) {
  const Framing& framing = connection.transport->framing();
  return divide_up(size, framing.mtu * std::max(threshold::most_packets_per_piece,
                                                framing.packets_per_round_trip(*connection.route)));
}

TrafficPattern pattern_of(Bytes size, std::int64_t pieces, std::int64_t most_in_flight) {
  return {.size = size / pieces,
          .window = std::min(pieces, most_in_flight),
          .qps = 1,
          .splits = false,
          .ends_on_ack = true};
}

/// What is left of the message decides whether packets still follow the lost ones when the outage ends.
std::optional<TransferCost::Outage> find_outage(FlowContext& context, const MessagePiece& piece) {
  const FlowConnection& connection = context.paths.connection(piece.connection);
  const Bytes left = std::llround(piece.left * static_cast<double>(piece.size)) + 1;
  Response& response = context.probes.find(
      connection, pattern_of(left, count_pieces(connection, left), threshold::most_pieces_in_outage));
  const bool data_arrives = !connection.paths.empty() && connection.loss_of(piece.qp).data.chance == 0;
  const Time length = context.paths.next_fault_change() - context.paths.last_fault_change();
  if (data_arrives && response.sends_on_without_replies(length)) return std::nullopt;
  return TransferCost::Outage{piece.connection, &response, piece.is_first && piece.left == 1, 1};
}

}  // namespace

double TransferCost::draw_wait(double elapsed, Random& random) const {
  if (timer == 0 || (timeouts == 0 && !failure)) return 0;
  const double stalled = failure ? seconds : std::min(seconds, timeouts * timer);
  const double has_stalled_yet = stalled == seconds ? 1 : std::min(1.0, elapsed * timeouts / (seconds - stalled));
  if (!random.chance(has_stalled_yet * stalled / seconds)) return 0;
  // Without the jitter, a flap whose period divides the timer would catch every retry.
  const double run_so_far = random.uniform() * std::min(elapsed, timer);
  return timer * (1 + usual_timeout_jitter * random.uniform()) - run_so_far;
}

LossSampler FlowContext::loss_sampler(const FlowConnection& connection, std::optional<std::size_t> qp,
                                      Response& response, std::int64_t messages, TransferCost& cost) {
  const Loss loss = connection.loss_of(qp);
  if (!loss.any()) return {};
  cost.worst_loss = std::max(cost.worst_loss, loss.data.chance / loss.data.paths);
  const std::size_t index = connection.first_qp + qp.value_or(0);
  if (knows_faults.size() <= index) knows_faults.resize(index + 1);
  const bool is_new = !knows_faults[index];
  knows_faults[index] = true;
  if (is_new && connection.steers_round(connection.loss_of(qp.value_or(0)))) {
    // Each packet of its window is tried on new routes until it gets there and its reply gets back.
    const double success = std::max(threshold::least_route_success, (1 - loss.data.chance) * (1 - loss.reply.chance));
    cost.lost_at_first += response.packets_in_flight() * (1 / success - 1);
  }
  return response.loss_sampler(loss, messages, is_new, random);
}

TransferCost message_cost(FlowContext& context, const MessagePiece& piece) {
  const FlowConnection& connection = context.paths.connection(piece.connection);
  const bool is_cut_off = connection.is_cut_off(piece.qp);
  if (const auto outage = is_cut_off ? find_outage(context, piece) : std::nullopt) return {.outage = outage};
  const std::int64_t pieces = count_pieces(connection, piece.size);
  Response& response = context.probes.find(connection, pattern_of(piece.size, pieces, threshold::pieces_in_flight));

  const WireLoad load(*connection.transport, piece.size, 1);
  TransferCost cost{.seconds = piece.is_first ? response.loss_free().cold_start : 0,
                    .packets = load.packets,
                    .lost = load.packets * connection.loss_of(piece.qp).data.chance};
  const double per_piece =
      response.loss_free().stream_per_byte * static_cast<double>(piece.size) / static_cast<double>(pieces);
  LossSampler loss_sampler =
      is_cut_off ? LossSampler{} : context.loss_sampler(connection, piece.qp, response, pieces, cost);
  double lateness = 0;
  for (std::int64_t index = 0; index < pieces && !cost.failure; ++index) {
    const LossDelay loss_delay = loss_sampler.draw(index + 1 == pieces, context.random);
    cost.seconds += per_piece + loss_delay.blocking;
    lateness = loss_delay.lateness;
    if (loss_delay.failure) {
      cost.failure = {piece.connection, *loss_delay.failure, static_cast<double>(index) / static_cast<double>(pieces)};
    }
  }
  cost.resent = loss_sampler.resent_per_message() * static_cast<double>(pieces);
  if (connection.steers_round(connection.loss_of(piece.qp))) cost.lost = cost.resent;
  cost.timeouts = loss_sampler.timeouts();
  cost.timer = to_seconds(connection.transport->first_timeout());
  const double sent = cost.failure ? cost.failure->share_done : 1 + cost.resent / load.packets;
  const double wire_bytes = std::max(1.0, load.bytes * sent);
  std::vector<Subflow> subflows = make_subflows(context.paths, connection, piece.qp, wire_bytes);
  const Use at_nic{subflows.front().uses.front().resource, 8 * wire_bytes / connection.route->line_rate.bps};
  cost.source = {.unhindered = at_nic.seconds, .response = &response, .at_nic = at_nic};
  cost.source.unhindered = std::max(cost.source.unhindered, cost.seconds);
  for (Subflow& subflow : subflows) {
    for (const Use& use : piece.in_hosts) subflow.uses.push_back({use.resource, use.seconds * sent});
  }
  for (const Use& use : piece.in_hosts) cost.source.unhindered = std::max(cost.source.unhindered, use.seconds);
  cost.subflows = std::make_shared<std::vector<Subflow>>(std::move(subflows));
  cost.latency = response.latency(piece.size) + lateness;
  cost.reply_latency = response.reply_latency();
  return cost;
}

}  // namespace fabricsim
