// The link layer of a node: PFC pauses (IEEE 802.1Qbb) and InfiniBand credits.

#include "fabric/link_frames.hpp"
#include "fabric/node.hpp"

namespace fabricsim {
namespace {

constexpr Bytes bytes_per_quantum = 64;

}  // namespace

void Node::request_link_frame(Time now, PortIndex index) {
  if ((details_[index].pause_pending | details_[index].credit_pending) == 0) return;
  ports_[index].backlog |= link_frame_bit;
  kick(now, index);
}

void Node::resend_link_state(Time now, PortIndex index) {
  details_[index].pause_pending |= details_[index].pausing;
  details_[index].credit_pending = credit_lanes_;
  request_link_frame(now, index);
}

void Node::send_link_frame(Time now, PortIndex index) {
  PortState& port = ports_[index];
  PortDetail& detail = details_[index];
  Packet frame{};
  if (detail.pause_pending != 0) {
    const PauseFrame pause{.enabled_lanes = std::exchange(detail.pause_pending, 0),
                           .paused_lanes = detail.pausing,
                           .quanta = static_cast<std::uint16_t>(detail.rules->pause_quanta),
                           .extra_renewals = std::exchange(detail.extra_renewals, 0)};
    detail.counters.tx_pause += pause.pause_count();
    frame = pause.to_packet();
  } else {
    const auto lane = static_cast<unsigned>(std::countr_zero(detail.credit_pending));
    detail.credit_pending &= ~bit(lane);
    LaneLink& state = link(index, lane);
    state.announced = state.freed;
    frame = CreditFrame{lane, state.freed}.to_packet();
  }
  frame.port = port.peer_port;
  if ((detail.pause_pending | detail.credit_pending) == 0) port.backlog &= ~link_frame_bit;
  ++link_frames_sent_;
  occupy(now, port, frame.bytes);
  context_->inboxes.send(port.peer, port.free_at + detail.delay, frame);  // It skips the peer's forwarding pipeline.
}

void Node::update_blocked(Time now, PortIndex index, unsigned lane) {
  const LaneLink& state = link(index, lane);
  // A dead cable returns no credits. Its queue is sent and lost, or it would hold up the rest of the fabric.
  const bool lacks_credit =
      uses_credits(lane) && !details_[index].severed &&
      state.sent - state.freed_by_peer + fabric_context_.provisioning.largest_frame() > state.peer_buffer;
  if (state.paused_since != never || state.discarding || lacks_credit) {
    ports_[index].blocked |= bit(lane);
  } else {
    ports_[index].blocked &= ~bit(lane);
    kick(now, index);
  }
  if (blocked_clocks_.empty()) return;
  blocked_clocks_[lane].set(
      now, std::ranges::any_of(ports_, [&](const PortState& port) { return (port.blocked & bit(lane)) != 0; }));
}

void Node::set_pausing(Time now, PortIndex index, unsigned lanes) {
  PortDetail& detail = details_[index];
  const unsigned changed = detail.pausing ^ lanes;
  detail.pause_pending |= changed;
  detail.pausing = lanes;
  request_link_frame(now, index);
  if (changed == 0) return;
  detail.pausing_since = now;
  detail.extra_renewals = 0;
  if (lanes != 0) schedule_renewal(now + renewal_period(index), index);
}

/// Half a pause at the cable's full rate, so that one sent just after a slow link recovers is still renewed in time.
Time Node::renewal_period(PortIndex index) const {
  const Topology& topology = fabric_context_.provisioning.topology();
  const Rate rate = topology.port(topology.port_id(id_, index)).rate;
  return rate.time_for(details_[index].rules->pause_quanta * bytes_per_quantum) / 2;
}

void Node::schedule_renewal(Time time, PortIndex index) {
  if (time >= details_[index].renewal_at) return;
  details_[index].renewal_at = time;
  schedule({.time = time, .kind = Task::Kind::renew_pause, .port = index});
}

/// A real NIC retries for a minute, in which a stalled port would renew its pause a million times. So one frame stands
/// for all the renewals in a 64th of the time paused so far, up to the next change of the cable's faults.
void Node::renew_pause(Time now, PortIndex index) {
  constexpr int age_per_frame = 64;
  constexpr std::int64_t most_renewals = 1 << 16;
  PortDetail& detail = details_[index];
  if (now != detail.renewal_at) return;
  detail.renewal_at = never;
  if (detail.pausing == 0) return;
  const Time period = renewal_period(index);
  const Time span = std::min((now - detail.pausing_since) / age_per_frame, detail.faults_change_at - now);
  const std::int64_t renewals =
      fabric_context_.provisioning.nic().is_ideal() ? 1 : std::clamp<std::int64_t>(span / period, 1, most_renewals);
  detail.extra_renewals = static_cast<std::uint16_t>(renewals - 1);
  detail.pause_pending |= detail.pausing;
  request_link_frame(now, index);
  schedule_renewal(now + renewals * period, index);
}

void Node::take_pause(Time now, const Packet& packet) {
  const PauseFrame frame = PauseFrame::from(packet);
  PortDetail& detail = details_[packet.port];
  detail.counters.rx_pause += frame.pause_count();
  const Time length = detail.incoming_rate.time_for(frame.quanta * bytes_per_quantum);
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    if ((frame.enabled_lanes & bit(lane)) == 0) continue;
    if ((frame.paused_lanes & bit(lane)) != 0) {
      pause(now, packet.port, lane, length + frame.extra_renewals * renewal_period(packet.port));
    } else {
      resume(now, packet.port, lane);
    }
  }
}

void Node::pause(Time now, PortIndex index, unsigned lane, Time length) {
  PortDetail& detail = details_[index];
  LaneLink& state = link(index, lane);
  state.paused_until = now + length;
  if (state.paused_until < state.expiry_at) {
    state.expiry_at = state.paused_until;
    schedule(Task::for_lane(state.expiry_at, Task::Kind::pause_expires, index, lane));
  }
  if (state.paused_since != never) return;

  state.paused_since = now;
  if (detail.paused == 0) {
    detail.paused_since = now;
    ++detail.counters.pauses;
    has_events_ = true;
  }
  detail.paused |= bit(lane);
  update_blocked(now, index, lane);
  const Time detect = detail.rules->lanes[lane].watchdog_detect;
  if (detect != never && !std::exchange(state.watched, true)) {
    schedule(Task::for_lane(now + detect, Task::Kind::watchdog, index, lane));
  }
}

void Node::check_pause(Time now, PortIndex index, unsigned lane) {
  LaneLink& state = link(index, lane);
  if (now != state.expiry_at) return;
  state.expiry_at = state.paused_since != never && state.paused_until > now ? state.paused_until : never;
  if (state.expiry_at != never) {
    schedule(Task::for_lane(state.expiry_at, Task::Kind::pause_expires, index, lane));
  } else {
    resume(now, index, lane);
  }
}

void Node::resume(Time now, PortIndex index, unsigned lane) {
  PortDetail& detail = details_[index];
  LaneLink& state = link(index, lane);
  if (state.paused_since == never) return;
  state.paused_since = never;
  state.resumed_at = now;
  detail.paused &= ~bit(lane);
  if (detail.paused == 0) detail.counters.paused += now - detail.paused_since;
  update_blocked(now, index, lane);
}

void Node::spend_credit(Time now, PortIndex index, const Packet& data) {
  link(index, data.lane).sent += data.bytes;
  update_blocked(now, index, data.lane);
}

void Node::free_credit(Time now, const Packet& data) {
  LaneLink& state = link(data.port, data.lane);
  state.freed += data.bytes;
  if (state.freed - state.announced < state.credit_batch) return;
  details_[data.port].credit_pending |= bit(data.lane);
  request_link_frame(now, data.port);
}

void Node::take_credit(Time now, const Packet& packet) {
  const CreditFrame frame = CreditFrame::from(packet);
  link(packet.port, frame.lane).freed_by_peer = frame.bytes_freed;
  update_blocked(now, packet.port, frame.lane);
}

}  // namespace fabricsim
