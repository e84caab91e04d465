#include "flow/plan_cost.hpp"

#include "flow/thresholds.hpp"

namespace fabricsim {

TransferCost PlanCostModel::cost(const Plan& plan, std::span<const Paths::Id> connections) {
  connections_ = connections;
  auto found = cache_.find(&plan);
  if (found == cache_.end()) {
    std::optional<Paths::Id> cut_off;
    bool is_lossy = false;
    plan.for_each_crossing([&](const Pipeline& /*pipeline*/, const Hop& hop, Bytes /*volume*/) {
      const FlowConnection& connection = context_.paths.connection(connections[hop.connection]);
      if (connection.paths.empty() && !cut_off) cut_off = connections[hop.connection];
      is_lossy = is_lossy || connection.loss_of(std::nullopt).any();
    });
    if (cut_off) return cost_without_route(context_, *cut_off);
    found = cache_.emplace(&plan, compute_load(plan)).first;
    found->second.is_lossy = is_lossy;
  }
  CachedPlan& cached = found->second;
  if (cached.steady_cost) return *cached.steady_cost;

  const std::int64_t slice_hops =
      cached.is_lossy ? threshold::most_slice_hops_with_loss : threshold::most_slice_hops_without_loss;
  const std::int64_t affordable = slice_hops / cached.hops;
  const std::int64_t most_slices =
      std::max(threshold::least_slices_followed, affordable - affordable % threshold::slices_followed_multiple);
  TransferCost cost{cached.subflows};
  met_new_connection_ = false;
  critical_path_.begin_plan(plan.ranks);
  for (std::size_t number = 0; number < plan.phases.size() && !cost.failure; ++number) {
    critical_path_.begin_phase();
    const Phase& phase = plan.phases[number];
    for (const Pipeline& pipeline : phase.pipelines) follow(phase, cached.loads[number], pipeline, most_slices, cost);
  }
  if (cost.failure) cost.subflows = std::make_shared<std::vector<Subflow>>(1, Subflow{{}, 1});
  if (!cached.is_lossy && !met_new_connection_) cached.steady_cost = cost;
  return cost;
}

/// The whole collective is one subflow, weighted so that each of its QPs gets the same share of a link as another
/// transfer's QP.
PlanCostModel::CachedPlan PlanCostModel::compute_load(const Plan& plan) {
  CachedPlan cached;
  std::map<std::uint32_t, double> seconds;
  double bytes_per_qp = 0;
  for (const Phase& phase : plan.phases) {
    PhaseLoad& load = cached.loads.emplace_back(calculator_.compute_load(phase, connections_));
    for (const Use& use : std::exchange(load.uses, {})) seconds[use.resource] += use.seconds;
    bytes_per_qp += load.bytes_per_qp;
    cached.hops += std::ssize(phase.hops);
  }
  Subflow subflow{{}, 1 / bytes_per_qp};
  for (const auto& [resource, time] : seconds) subflow.uses.push_back({resource, time});
  cached.subflows = std::make_shared<std::vector<Subflow>>(1, std::move(subflow));
  return cached;
}

void PlanCostModel::follow(const Phase& phase, const PhaseLoad& load, const Pipeline& pipeline,
                           std::int64_t most_slices, TransferCost& cost) {
  const auto hops = phase.hops_of(pipeline);
  const auto slices = static_cast<double>(pipeline.schedule.slices());
  timings_.resize(hops.size());
  double lost = 0;
  for (const std::uint32_t index : hops) {
    const Hop& hop = phase.hops[index];
    const FlowConnection* const connection =
        hop.crosses_network() ? &context_.paths.connection(connections_[hop.connection]) : nullptr;
    HopTiming& timing = timings_[index - hops.front()];
    timing.pace = load.hops[index].busiest / slices;
    timing.qps.assign(connection == nullptr ? 1 : turns_of(*connection), {});
    for (std::size_t turn = 0; turn < timing.qps.size(); ++turn) {
      timing.qps[turn].transit = load.transits[load.hops[index].first_transit + turn] / slices;
    }
    if (connection == nullptr) continue;
    const Bytes volume = phase.volume(pipeline, hop);
    add_transport(pipeline, volume, connections_[hop.connection], load.hops[index], timing);
    cost.timer = to_seconds(connection->transport->first_timeout());
    lost += WireLoad(*connection->transport, volume, pipeline.schedule.slices()).packets *
            connection->loss_of(std::nullopt).data.chance;
  }

  const CriticalPath::Outcome outcome = critical_path_.follow(phase, pipeline, timings_, most_slices, context_.random);
  const double share_sent = outcome.failed_hop ? outcome.share_followed : 1;
  cost.lost += lost * share_sent;
  for (const HopTiming& timing : timings_) {
    for (const HopTiming::Qp& qp : timing.qps) {
      cost.resent +=
          qp.loss_sampler.resent_per_message() * slices * share_sent / static_cast<double>(timing.qps.size());
      cost.timeouts += qp.loss_sampler.timeouts() * share_sent / outcome.share_followed;
    }
  }
  if (outcome.failed_hop && (!cost.failure || outcome.seconds < cost.seconds)) {
    cost.failure = {connections_[phase.hops[*outcome.failed_hop].connection], outcome.failure, share_sent - 1 / slices};
    cost.seconds = outcome.seconds;
  }
  if (!cost.failure) cost.seconds = std::max(cost.seconds, outcome.seconds);
}

/// Adds what the transport does to a hop: its latency, any limit of its own, and its response to congestion and loss.
void PlanCostModel::add_transport(const Pipeline& pipeline, Bytes volume, Paths::Id id, const PhaseLoad::HopLoad& load,
                                  HopTiming& timing) {
  const FlowConnection& connection = context_.paths.connection(id);
  const PathFacts route = context_.probes.route(connection);
  const Schedule& schedule = pipeline.schedule;
  const Bytes size = divide_up(volume, schedule.slices());
  TrafficPattern pattern{size, std::min(pipeline.window, schedule.slices()), connection.transport->qps(),
                         connection.splits};
  Response& alone = context_.probes.find(connection, route, pattern);
  const double by_itself = alone.loss_free().single_per_byte * static_cast<double>(size);
  const double line_time = 8 * static_cast<double>(std::max<Bytes>(1, volume)) / route.line_rate.bps;
  timing.latency = alone.latency(size) + to_seconds(host_.proxy_latency + host_.proxy_cost);
  timing.reply_latency = alone.reply_latency();
  // A ring that waits on latency staggers its channels by itself, and its slices then seldom meet.
  const double busy = static_cast<double>(schedule.lag()) * timing.pace / (timing.latency + timing.pace);
  const double overlap = schedule.lag() == 0 ? 1 : std::min(1.0, busy);

  const double in_fabric =
      load.in_fabric * alone.congestion_slowdown({load.at_nic / line_time, load.in_fabric / line_time, load.in_fabric});
  timing.pace = std::max({timing.pace, in_fabric / static_cast<double>(schedule.slices()),
                          alone.loss_free().stream_per_byte * static_cast<double>(size)});

  if (has_sent_.size() <= id) has_sent_.resize(id + 1);
  const bool is_new = !has_sent_[id];
  timing.cold_start = is_new ? alone.loss_free().cold_start : 0;
  met_new_connection_ = met_new_connection_ || timing.cold_start > 0;
  has_sent_[id] = true;

  // The loss probes run at the connection's share of its NIC, rounded to a power of two.
  const double sharers = timing.pace / to_seconds(route.line_rate.time_for(std::max<Bytes>(size, alone.size())));
  pattern.sharers = 1 << std::lround(std::log2(std::clamp(sharers, 1.0, threshold::most_nic_sharers)));
  for (std::size_t turn = 0; turn < timing.qps.size(); ++turn) {
    HopTiming::Qp& qp = timing.qps[turn];
    qp.transit = by_itself + overlap * std::max(0.0, qp.transit - by_itself);
    const Loss loss = connection.loss_of(connection.splits ? std::nullopt : std::optional(turn));
    if (!loss.any()) continue;
    qp.loss_sampler = context_.probes.find(connection, route, pattern).loss_sampler(loss, is_new, context_.random);
  }
}

}  // namespace fabricsim
