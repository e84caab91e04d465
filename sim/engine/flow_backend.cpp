// Flow fidelity: each transfer is costed as if alone, and then shares the links with the others.

#include "engine/backend.hpp"
#include "fabric/connections.hpp"
#include "flow/plan_cost.hpp"

namespace fabricsim {
namespace {

class FlowBackend : public NetworkBackend {
 public:
  FlowBackend(const Experiment& experiment, Random random, OnNotice on_notice)
      : experiment_(experiment),
        on_notice_(std::move(on_notice)),
        paths_(experiment.provisioning(), experiment.faults(), random),
        probes_(experiment.provisioning(), experiment.settings().switches, experiment.settings().host->latency),
        context_{experiment.topology(), paths_, probes_, random.stream("mishaps")},
        plan_costs_(context_, experiment.servers()),
        solver_(experiment.topology().ports().size() + experiment.servers().resources()),
        sent_(experiment.topology().ports().size()),
        host_busy_(experiment.servers().resources()),
        delivered_(experiment.jobs().size()) {}

  Id open(const Network::Connection& connection, const Experiment::JobPlan& job) override {
    connections_.push_back(
        {job.transport, gpu_path_of(connection, experiment_.servers()), static_cast<std::uint32_t>(job.index)});
    return paths_.open(connection.from, connection.to, *job.transport, job.lane, connection.splits_messages);
  }

  void post(Time now, Id id, Bytes size) override {
    if (connections_[id].pieces > 0) return waiting_[id].push(size);
    begin_message(now, id, size);
  }

  void transfer(Time now, const Plan& plan, const std::vector<Id>& ids, OnTransferred on_transferred) override {
    Transfer transfer{.plan = &plan, .connections = &ids, .on_transferred = std::move(on_transferred)};
    plan.for_each_crossing([&](const Pipeline& /*pipeline*/, const Hop& hop, Bytes volume) {
      transfer.connection = ids[hop.connection];
      transfer.size += volume;
    });
    begin(now, std::move(transfer));
  }

  Time next_step() const override {
    if (transfers_.empty()) return never;
    return std::min({uncosted_.empty() ? never : begun_at_, solver_.next_change(), paths_.next_fault_change()});
  }

  void step(Time now) override {
    for (const MaxMinSolver::Id id : solver_.take_ended(now)) finish(now, transfers_.extract(id).mapped());
    if (paths_.next_fault_change() <= now) follow_faults(now);
    for (const MaxMinSolver::Id id : uncosted_) {
      Transfer& transfer = transfers_.at(id);
      cost(now, transfer);
      solver_.add(id, *transfer.cost.subflows, transfer.cost.seconds, transfer.left, now);
    }
    for (const MaxMinSolver::Id id : std::exchange(uncosted_, {})) {
      const Transfer& transfer = transfers_.at(id);
      if (transfer.plan != nullptr) continue;
      solver_.slow_down(id, congestion_slowdown(context_, solver_, transfer.connection, transfer.size, transfer.cost));
    }
    solver_.solve(now);
  }

  Delivery delivered(Id id) const override { return connections_[id].delivered; }

  std::vector<double> delivered_by_job(Time time) const override {
    std::vector<double> bytes = delivered_;
    for (const auto& [id, transfer] : transfers_) {
      if (transfer.size == 0) continue;
      const double left = transfer.cost.subflows && !transfer.cost.failure ? solver_.left(id, time) : transfer.left;
      bytes[connections_[transfer.connection].job] += (1 - left) * static_cast<double>(transfer.size);
    }
    return bytes;
  }

  std::optional<std::string> describe_deadlock() const override { return std::nullopt; }

  void fill_counters(RunResult& result) override {
    for (auto& [id, transfer] : transfers_) {
      if (transfer.cost.subflows) count_progress(transfer, solver_.left(id, result.end));
      deliver(transfer, 1 - transfer.left);
    }
    for (const double bytes : sent_) result.ports.push_back({.tx_bytes = std::llround(bytes)});
    result.host_busy = host_busy_;
    add_faults(result);
    result.caveats = probes_.caveats();
    result.messages = std::llround(messages_);
    result.retransmits = std::llround(resent_);
    result.timeouts = std::llround(timeouts_);
    result.frames.dropped = std::max<std::int64_t>(std::llround(lost_), result.timeouts);
    result.frames.packets_sent = result.retransmits;
    for (const ConnectionState& state : connections_) result.frames.packets_sent += state.delivered.packets;
    for (std::size_t index = 0; index < paths_.faults_met().size(); ++index) {
      if (!paths_.faults_met()[index]) result.faults_not_met.push_back(experiment_.faults().faults()[index].name);
    }
  }

 private:
  struct ConnectionState {
    const Transport* transport;
    GpuPath gpu_path;
    std::uint32_t job;
    std::uint32_t pieces = 0;  ///< Of the message under way.
    Delivery delivered{};
    Time last_arrival{};
  };

  /// A collective, or else one QP's piece of a message.
  struct Transfer {
    const Plan* plan = nullptr;
    const std::vector<Id>* connections = nullptr;
    OnTransferred on_transferred{};
    Id connection = 0;  ///< Of a collective, any.
    std::uint32_t qp = 0;
    Bytes size = 0;
    double left = 1;
    Time costed_at{};
    Time waits_until{};  ///< For a timer that began under faults that have since changed.
    TransferCost cost{};
  };

  /// What the ports' counters would show of the faults, for the diagnosis.
  void add_faults(RunResult& result) const {
    const auto frame = static_cast<double>(experiment_.provisioning().largest_frame());
    for (std::size_t index = 0; const FaultPlan::Placed& placed : experiment_.faults().faults()) {
      const Fault& fault = *placed.fault;
      if (!paths_.faults_met()[index++]) continue;
      const double loss = fault.loss.rate.value_or(std::min(1.0, 8 * frame * fault.loss.bit_error_rate.value_or(0)));
      for (const PortId arrival : placed.ports) {
        const PortId exit = experiment_.topology().port(arrival).opposite;
        result.ports[exit].slowest = std::min(result.ports[exit].slowest, fault.factor);
        result.ports[arrival].drops_fault += std::llround(loss * sent_[exit] / frame);
      }
    }
  }

  void begin_message(Time now, Id id, Bytes size) {
    ConnectionState& state = connections_[id];
    const Bytes piece = Connections::piece_of(size, state.transport->qps());
    for (; size > 0; size -= piece) begin(now, {.connection = id, .qp = state.pieces++, .size = std::min(piece, size)});
  }

  /// Costing waits for the next step, so that pinned routes are planned for all that begins together.
  void begin(Time now, Transfer transfer) {
    begun_at_ = now;
    uncosted_.push_back(transfers_begun_);
    transfers_.emplace(transfers_begun_++, std::move(transfer));
  }

  /// A collective's plan accounts for PCIe by itself.
  std::vector<Use> pcie_uses(const Transfer& message) const {
    const ServerModel& servers = experiment_.servers();
    std::vector<Use> uses;
    if (!servers.nics_obey_pcie()) return uses;
    const auto add = [&](ServerModel::Resource resource, double seconds) {
      if (seconds > 0) uses.push_back({static_cast<std::uint32_t>(sent_.size()) + resource, seconds});
    };
    servers.leave(connections_[message.connection].gpu_path, static_cast<double>(message.size), 0, add);
    servers.enter(connections_[message.connection].gpu_path, static_cast<double>(message.size), 0, add);
    return uses;
  }

  void cost(Time now, Transfer& transfer) {
    transfer.cost = transfer.plan != nullptr
                        ? plan_costs_.cost(*transfer.plan, *transfer.connections)
                        : message_cost(context_, transfer.connection, transfer.qp, transfer.size, pcie_uses(transfer),
                                       connections_[transfer.connection].last_arrival == Time{});
    transfer.costed_at = now;
    if (transfer.waits_until > now) {
      transfer.cost.seconds += to_seconds(transfer.waits_until - now) / std::max(transfer.left, 1e-9);
    }
  }

  void follow_faults(Time now) {
    for (auto& [id, transfer] : transfers_) {
      if (!transfer.cost.subflows) continue;
      count_progress(transfer, solver_.remove(id, now));
      const double wait = transfer.cost.draw_wait(to_seconds(now - transfer.costed_at), context_.random);
      if (transfer.waits_until <= now) transfer.waits_until = now + from_seconds(wait);
      uncosted_.push_back(id);
    }
    paths_.follow_faults(now);
    plan_costs_.clear_cache();
  }

  /// Counts what the transfer has done at its present cost.
  void count_progress(Transfer& transfer, double left) {
    const TransferCost& cost = transfer.cost;
    const double share = transfer.left - left;
    transfer.left -= share * (cost.failure ? cost.failure->share_done : 1);
    lost_ += share * cost.lost;
    // A probe may steer round a lossy path better than the real connection does, but what is lost must be resent.
    resent_ += share * (cost.failure ? cost.resent : std::max(cost.resent, cost.lost));
    timeouts_ += share * cost.timeouts;
    for (const Subflow& subflow : *cost.subflows) {
      for (const Use& use : subflow.uses) {
        const double seconds = share * use.seconds / static_cast<double>(cost.subflows->size());
        if (use.resource < sent_.size()) {
          sent_[use.resource] += seconds * paths_.rate(use.resource).bps / 8;
        } else {
          host_busy_[use.resource - sent_.size()] += seconds;
        }
      }
    }
  }

  void deliver(const Transfer& transfer, double share) {
    const auto credit = [&](Id connection, Bytes size, std::int64_t messages) {
      const double packets = WireLoad(*connections_[connection].transport, size, messages).packets;
      connections_[connection].delivered +=
          {std::llround(share * static_cast<double>(size)), std::llround(share * packets)};
      messages_ += share * static_cast<double>(messages);
    };
    if (transfer.plan == nullptr) return credit(transfer.connection, transfer.size, 1);
    transfer.plan->for_each_crossing([&](const Pipeline& pipeline, const Hop& hop, Bytes volume) {
      credit((*transfer.connections)[hop.connection], volume, pipeline.schedule.slices());
    });
  }

  void finish(Time now, Transfer& transfer) {
    const TransferCost& cost = transfer.cost;
    count_progress(transfer, 0);
    deliver(transfer, cost.failure ? 1 - transfer.left : 1);
    if (transfer.size > 0) {
      delivered_[connections_[transfer.connection].job] += (1 - transfer.left) * static_cast<double>(transfer.size);
    }
    if (cost.failure) on_notice_(cost.failure->connection, now, cost.failure->kind);
    if (transfer.plan != nullptr) return transfer.on_transferred(now, !cost.failure);
    if (cost.failure || --connections_[transfer.connection].pieces > 0) return;
    end_message(now, transfer.connection, cost);
  }

  /// A connection's messages arrive in order, and the next is sent as soon as this one has left.
  void end_message(Time now, Id id, const TransferCost& cost) {
    Time& arrival = connections_[id].last_arrival;
    const Time held_up = std::max(Time{}, arrival - now - from_seconds(cost.latency));
    arrival = now + held_up + from_seconds(cost.latency);
    on_notice_(id, arrival, Notice::Kind::arrived);
    on_notice_(id, now + held_up + from_seconds(cost.latency + cost.reply_latency), Notice::Kind::acknowledged);
    if (const auto found = waiting_.find(id); found != waiting_.end() && !found->second.empty()) {
      begin_message(now, id, found->second.pop());
    }
  }

  const Experiment& experiment_;
  OnNotice on_notice_;
  Paths paths_;
  ProbeCache probes_;
  FlowContext context_;
  PlanCostModel plan_costs_;
  MaxMinSolver solver_;
  std::vector<ConnectionState> connections_;
  std::unordered_map<Id, Ring<Bytes>> waiting_;  ///< The sizes of the messages behind the one under way.
  std::map<MaxMinSolver::Id, Transfer> transfers_;
  MaxMinSolver::Id transfers_begun_ = 0;
  std::vector<MaxMinSolver::Id> uncosted_;
  Time begun_at_{};
  std::vector<double> sent_;  ///< By port.
  std::vector<double> host_busy_;
  std::vector<double> delivered_;  ///< By job, of the transfers that have ended.
  double messages_ = 0;
  double lost_ = 0;
  double resent_ = 0;
  double timeouts_ = 0;
};

}  // namespace

std::unique_ptr<NetworkBackend> make_flow_backend(const Experiment& experiment, Random random,
                                                  NetworkBackend::OnNotice on_notice) {
  return std::make_unique<FlowBackend>(experiment, random, std::move(on_notice));
}

}  // namespace fabricsim
