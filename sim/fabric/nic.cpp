#include "fabric/nic.hpp"

#include <algorithm>

#include "fabric/hashing.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t few_qps = 512;  // So many stay in the cache.
// About what the busy part of any transport's state takes.
constexpr std::size_t sender_size = 768;
constexpr std::size_t receiver_size = 192;

}  // namespace

Nic::Nic(NodeId id, const FabricContext& fabric_context, QpTable& qps)
    : Node(id, fabric_context),
      qps_(qps),
      round_robins_(ports_.size() * lanes_),
      endpoint_{.address = id,
                .ports_up = static_cast<PortMask>((1U << ports_.size()) - 1),
                .working_rate = fabric_context.provisioning.topology().capacity(id),
                .source_port_counter = first_source_port(fabric_context.random, id),
                .cnp_allowed_at = std::vector<Time>(ports_.size()),
                .out_of_sequence = std::vector<std::int64_t>(ports_.size()),
                .blocked = std::vector<Stopwatch>(lanes_)} {
  blocked_clocks_ = endpoint_.blocked;
}

[[gnu::flatten]] void Nic::process(const Arrivals& arrivals, Time end, ThreadContext& context) {
  context_ = &context;
  endpoint_.attachments = &context.attachments;
  endpoint_.notices = &context.notices;
  prefetch_qps(arrivals);
  interleave(*this, arrivals, end);
}

/// With thousands of QPs, each one's state is out of the cache by the time its next packet comes.
void Nic::prefetch_qps(const Arrivals& arrivals) const {
  if (qps_.sending.size() <= few_qps) return;
  const auto for_each_qp = [&](const auto& on_data, const auto& on_reply) {
    std::array<QpId, 2> latest{~QpId{0}, ~QpId{0}};
    int count = 0;
    for (const Packet& packet : std::span(arrivals.packets, arrivals.keys.size())) {
      const bool is_data = packet.kind == PacketKind::data;
      if (std::exchange(latest[is_data ? 1 : 0], packet.qp) == packet.qp) continue;
      is_data ? on_data(packet) : on_reply(packet);
      ++count;
    }
    return count;
  };
  const int qps =
      for_each_qp([&](const Packet& data) { prefetch_object(qps_.receiving[data.qp].receiver.get(), receiver_size); },
                  [&](const Packet& reply) { prefetch_object(qps_.sending[reply.qp].sender.get(), sender_size); });
  if (qps <= 2) return;
  // Each pass follows the pointers that the one before has fetched.
  for_each_qp([&](const Packet& data) { qps_.receiving[data.qp].receiver->prefetch_for(data); },
              [&](const Packet& reply) { qps_.sending[reply.qp].sender->prefetch_for(&reply); });
  for_each_qp([](const Packet& /*data*/) {},
              [&](const Packet& reply) { qps_.sending[reply.qp].sender->prefetch_records_for(&reply); });
}

/// Each is fetched in stages, as it nears the front.
void Nic::prefetch_next_senders(const Ring<QpId>& round_robin) const {
  if (round_robin.size() <= 4) return;
  qps_.sending[round_robin[0]].sender->prefetch_records_for(nullptr);
  qps_.sending[round_robin[1]].sender->prefetch_for(nullptr);
  prefetch_object(qps_.sending[round_robin[3]].sender.get(), sender_size);
  prefetch_object(&qps_.sending[round_robin[4]], 1);
}

void Nic::serve_next_port() {
  const Time now = departures_.next_time();
  const auto index = static_cast<PortIndex>(departures_.next_slot());
  serve(now, index, [&](unsigned lane) { send_data(now, index, lane); });
}

void Nic::fire_timer() {
  if (timers_.next_slot() == task_slot) {
    take_task(timers_.next_time());
  } else {
    wake(timers_.next_time(), timers_.next_slot());
  }
}

void Nic::receive(Time now, Packet& packet, std::size_t /*arrival*/) {
  if (packet.kind != PacketKind::data && packet.kind != PacketKind::trimmed) {
    ++consumed_;
    if (endpoint_.ignores_marks && packet.kind == PacketKind::cnp) ++details_[packet.port].counters.cnp_ignored;
    qps_.sending[packet.qp].sender->receive(now, packet);
    poll_sender(now, packet.qp);
    context_->attachments.release(packet);
  } else if (qps_.receiving[packet.qp].has_slow_pcie && packet.kind == PacketKind::data) [[unlikely]] {
    buffer(now, packet);
  } else {
    accept_data(now, packet);
  }
}

void Nic::accept_data(Time now, Packet& data) {
  ++consumed_;
  if (uses_credits(data.lane)) free_credit(now, data);
  if (data.marks != 0) ++details_[data.port].counters.marks_received;
  qps_.receiving[data.qp].receiver->receive(now, data);
  poll_receiver(now, data.qp);
  context_->attachments.release(data);
}

void Nic::send_data(Time now, PortIndex index, unsigned lane) {
  Ring<QpId>& round_robin = round_robins_[index * lanes_ + lane];
  const QpId qp = round_robin.pop();
  if (round_robin.empty()) ports_[index].backlog &= ~bit(lane);
  if (qps_.sending.size() > few_qps) prefetch_next_senders(round_robin);
  QpTable::Sending& sending = qps_.sending[qp];
  sending.waiting_on &= ~bit(index);
  if ((sending.sender->ready_ports() & bit(index)) == 0) {
    return;  // Its window has closed since it was queued.
  }
  if (sending.has_slow_pcie && awaits_fetch(now, qp)) return;

  const Packet data = sending.sender->send(now, index);
  if (sending.has_slow_pcie) fetch_next(now, data);
  ++packets_sent_;
  transmit(now, ports_[index], data);
  if (uses_credits(lane)) spend_credit(now, index, data);
  poll_sender(now, qp);
}

[[gnu::noinline]] void Nic::wake(Time now, std::uint32_t slot) {
  const auto [qp, kind] = timer_owners_[slot - task_slot - 1];
  if (kind == TimerOwner::Kind::receive_buffer) {
    drain(now);
  } else if (kind == TimerOwner::Kind::sender) {
    Sender& sender = *qps_.sending[qp].sender;
    sender.wake(now);
    set_timer(qps_.sending[qp], sender.wake_time());
    poll_sender(now, qp);
  } else {
    Receiver& receiver = *qps_.receiving[qp].receiver;
    receiver.wake(now);
    timers_.set(slot, receiver.wake_time());
    poll_receiver(now, qp);
  }
}

[[gnu::noinline]] void Nic::take_task(Time now) {
  const Task task = run_task();
  if (task.kind == Task::Kind::faults_change) follow_faults(now);
  if (task.kind != Task::Kind::post) return;
  QpTable::Sending& sending = qps_.sending[task.qp];
  if (sending.timer == QpTable::no_timer) sending.timer = add_timer({task.qp, TimerOwner::Kind::sender});
  sending.sender->post(now, task.size);
  poll_sender(now, task.qp);
}

void Nic::follow_faults(Time now) {
  endpoint_.ports_up = 0;
  endpoint_.working_rate = {};
  endpoint_.ignores_marks = false;
  for (PortIndex index = 0; index < port_count(); ++index) {
    const PortDetail& detail = details_[index];
    if (!detail.down) {
      endpoint_.ports_up |= bit(index);
      endpoint_.working_rate = endpoint_.working_rate + detail.incoming_rate;
    }
    for (const PortFault& here : detail.faults) {
      if (here.active && here.fault->effect == Fault::Effect::no_cnp) endpoint_.ignores_marks = true;
    }
    update_pausing(now, index);
  }
  for (const TimerOwner& owner : timer_owners_) {
    if (owner.kind != TimerOwner::Kind::sender) continue;
    qps_.sending[owner.qp].sender->wake(now);
    poll_sender(now, owner.qp);
  }
}

void Nic::update_pausing(Time now, PortIndex index) {
  const PortDetail& detail = details_[index];
  unsigned lanes = receive_buffer_ ? receive_buffer_->full[index] : 0;
  for (const PortFault& here : detail.faults) {
    if (here.active) lanes |= here.fault->stormed_lanes(fabric_context_.provisioning.lanes(), *detail.rules);
  }
  set_pausing(now, index, lanes);
}

void Nic::poll_sender(Time now, QpId qp) {
  QpTable::Sending& sending = qps_.sending[qp];
  const Sender& sender = *sending.sender;
  for (unsigned joining = sender.ready_ports() & ~unsigned{sending.waiting_on}; joining != 0; joining &= joining - 1) {
    const auto index = static_cast<PortIndex>(std::countr_zero(joining));
    sending.waiting_on |= bit(index);
    round_robins_[index * lanes_ + sender.lane()].push(qp);
    ports_[index].backlog |= bit(sender.lane());
    kick(now, index);
  }
  // A timer that has moved later is left to fire early, which is cheaper than resetting it each time.
  if (sender.wake_time() < sending.timer_at) set_timer(sending, sender.wake_time());
}

void Nic::poll_receiver(Time now, QpId qp) {
  for (const Packet& reply : endpoint_.replies) {
    ++packets_sent_;
    if (reply.kind == PacketKind::cnp) ++details_[reply.port].counters.cnp_sent;
    send_control(now, reply.port, reply);
  }
  endpoint_.replies.clear();

  QpTable::Receiving& receiving = qps_.receiving[qp];
  const Time wake_time = receiving.receiver->wake_time();
  if (wake_time == never) return;
  if (receiving.timer == QpTable::no_timer) receiving.timer = add_timer({qp, TimerOwner::Kind::receiver});
  if (wake_time < timers_.time_of(receiving.timer)) timers_.set(receiving.timer, wake_time);
}

[[gnu::noinline]] std::uint32_t Nic::add_timer(TimerOwner owner) {
  timer_owners_.push_back(owner);
  return timers_.add_slot();
}

PortCounters Nic::counters(PortIndex index, Time now) const {
  PortCounters counters = Node::counters(index, now);
  counters.out_of_sequence = endpoint_.out_of_sequence[index];
  return counters;
}

}  // namespace fabricsim
