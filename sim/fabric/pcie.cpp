// The PCIe link behind a NIC, where it is slower than the NIC's ports. It paces what the NIC sends, and what arrives
// waits for it in the receive buffer.

#include <algorithm>

#include "fabric/nic.hpp"

namespace fabricsim {

/// Whether the QP's next packet has yet to cross PCIe. If so, its timer will put it back in the round-robin queue.
[[gnu::noinline]] bool Nic::awaits_fetch(Time now, QpId qp) {
  const Time fetched_at = qps_.pcie[qp].fetched_at;
  if (fetched_at <= now) return false;
  if (QpTable::Sending& sending = qps_.sending[qp]; fetched_at < sending.timer_at) set_timer(sending, fetched_at);
  return true;
}

/// All the NIC's QPs take turns on the link.
[[gnu::noinline]] void Nic::fetch_next(Time now, const Packet& sent) {
  QpTable::Pcie& pcie = qps_.pcie[sent.qp];
  pcie.fetched_at = fetching_until_ = std::max(now, fetching_until_) + pcie.limits.send->time_for(sent.payload);
}

[[gnu::noinline]] void Nic::buffer(Time now, Packet& data) {
  if (!receive_buffer_) {
    receive_buffer_ = std::make_unique<ReceiveBuffer>(ReceiveBuffer{add_timer({0, TimerOwner::Kind::receive_buffer}),
                                                                    std::vector<Bytes>(ports_.size() * lanes_),
                                                                    std::vector<unsigned>(ports_.size())});
  }
  ReceiveBuffer& buffer = *receive_buffer_;
  const LaneRules& rules = details_[data.port].rules->lanes[data.lane];
  Bytes& held = buffer.held[data.port * lanes_ + data.lane];
  if (held + data.bytes > rules.queue_limit) {
    drop(data, details_[data.port].counters.drops_buffer);
    return;
  }
  held += data.bytes;
  const bool was_empty = buffer.queue.empty();
  store_.push(buffer.queue, data);
  if (was_empty) start_draining(now);
  if (rules.admission == FlowControl::pause && held > rules.reserve && (buffer.full[data.port] & bit(data.lane)) == 0) {
    buffer.full[data.port] |= bit(data.lane);
    update_pausing(now, data.port);
  }
}

void Nic::start_draining(Time now) {
  const Packet& next = store_.front(receive_buffer_->queue);
  timers_.set(receive_buffer_->timer, now + qps_.pcie[next.qp].limits.receive->time_for(next.payload));
}

[[gnu::noinline]] void Nic::drain(Time now) {
  ReceiveBuffer& buffer = *receive_buffer_;
  Packet data = store_.pop(buffer.queue);
  timers_.set(buffer.timer, never);
  if (!buffer.queue.empty()) start_draining(now);

  const LaneRules& rules = details_[data.port].rules->lanes[data.lane];
  const Bytes held = buffer.held[data.port * lanes_ + data.lane] -= data.bytes;
  if ((buffer.full[data.port] & bit(data.lane)) != 0 && held <= rules.reserve - rules.hysteresis) {
    buffer.full[data.port] &= ~bit(data.lane);
    update_pausing(now, data.port);
  }
  accept_data(now, data);
}

}  // namespace fabricsim
