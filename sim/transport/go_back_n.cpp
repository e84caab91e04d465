#include "transport/go_back_n.hpp"

#include <utility>

#include "transport/scoreboard.hpp"

namespace fabricsim {
namespace {

/// Far more than adaptive routing reorders, so that only a real loss is taken for one.
constexpr int usual_reorder_window = 4096;

class GoBackSender : public StreamSender {
 public:
  GoBackSender(const QpSetup& setup, const StreamTransport& transport, const GoBackRules& rules)
      : StreamSender(setup, transport),
        rules_(rules),
        full_timeout_(transport.timeout()),
        timeout_(initial_timeout()) {}

 private:
  Time initial_timeout() const { return rules_.first_timeout.value_or(full_timeout_); }
  Bytes in_flight() const { return (next_ - acked_) * framing().full(); }

  bool window_is_open() const { return !is_clocked_by_acks() || window_allows(in_flight()); }

  [[gnu::flatten]] Packet on_send(Time now, unsigned /*port*/) override {
    const Sequence number = next_++;
    // The short timer of adaptive retransmission must not mistake coalesced ACKs for silence.
    const bool timer_half_gone = deadline_ - now < timeout_ / 2;
    const Packet packet = emit(now, number, timer_half_gone || !window_is_open());
    if (packet.wants_ack) {
      asked_ = std::max(asked_, next_);
      if (deadline_ == never) deadline_ = now + timeout_;
    }
    return packet;
  }

  [[gnu::flatten]] void on_reply(Time now, const Packet& reply) override {
    if (!take_signals(now, reply)) return;
    const Sequence expected = unwrap(reply.sequence, acked_);
    if (expected < acked_) return;
    const Bytes acknowledged = (expected - acked_) * framing().full();
    if (expected > acked_) advance(now, expected);
    if (reply.kind == PacketKind::ack) {
      if (is_clocked_by_acks()) report_ack(now, reply, acknowledged, in_flight());
    } else if (expected < sent()) {
      go_back(now, LossReport::Cause::gap, now - age_of(reply.stamp, now), true);
    }
  }

  void advance(Time now, Sequence expected) {
    acked_ = expected;
    next_ = std::max(next_, acked_);
    retries_used_ = 0;
    timeout_ = initial_timeout();
    deadline_ = asked_ > acked_ ? now + timeout_ : never;
    if (acked_ > highest_acked_) {
      highest_acked_ = acked_;
      note_progress(now);
    }
    complete_messages(now, acked_);
  }

  void on_wake(Time now) override {
    if (now < deadline_) return;
    ++nic().timeouts;
    const bool at_full_length = timeout_ == full_timeout_;
    timeout_ = std::min(2 * timeout_, full_timeout_);
    go_back(now, LossReport::Cause::timeout, now, at_full_length);
  }

  void go_back(Time now, LossReport::Cause cause, Time sent_at, bool uses_a_retry) {
    if (uses_a_retry && ++retries_used_ > rules_.retries) {
      fail(now, Notice::Kind::retries_exhausted);
      return;
    }
    controller(now).on_loss({now, cause, sent_at, framing().full(), in_flight()});
    if (rules_.rewind == Rewind::to_message_start) acked_ = oldest_message();
    next_ = acked_;
    deadline_ = now + (cause == LossReport::Cause::timeout ? scaled(timeout_, draw_lateness()) : timeout_);
  }

  [[gnu::flatten]] Plan plan(Time now) override {
    return plan_for(now, next_ < posted() && window_is_open(), deadline_);
  }

  const GoBackRules& rules_;
  Sequence next_ = 0;
  Sequence acked_ = 0;
  Sequence highest_acked_ = 0;
  Sequence asked_ = 0;  ///< One past the highest packet that asked for an ACK; the timer runs only for those.
  Time deadline_ = never;
  Time full_timeout_;
  Time timeout_;
  int retries_used_ = 0;
};

class GoBackReceiver : public StreamReceiver {
 public:
  GoBackReceiver(const QpSetup& setup, const StreamTransport& transport, const GoBackRules& rules)
      : StreamReceiver(setup, transport),
        reorder_window_(rules.reorder_window.value_or(
            setup.path.reorders && rules.rewind == Rewind::to_gap ? usual_reorder_window : 0)),
        rewind_(rules.rewind) {}

 private:
  [[gnu::flatten]] void on_data(Time now, Packet& data) override {
    if (data.kind == PacketKind::trimmed) return;
    const Sequence number = unwrap(data.sequence, arrived_.cumulative());
    if (rewind_ == Rewind::to_message_start && number == message_start_) restart_message();
    const Sequence expected = arrived_.cumulative();
    if (arrived_.has(number)) {
      acknowledge(data, expected);
      return;
    }
    if (number > expected) ++nic().out_of_sequence[data.port];
    if (number > expected + reorder_window_) {
      reject(data);
      return;
    }

    accept(now, number, data);
    const bool filled_a_hole = arrived_.cumulative() > number + 1;
    if (data.wants_ack || filled_a_hole || (echoes_marks() && is_marked(data))) {
      acknowledge(data, arrived_.cumulative());
    }
  }

  void accept(Time now, Sequence number, const Packet& data) {
    if (number == arrived_.cumulative()) gap_reported_ = false;
    const int completed = arrived_.mark(number, data.ends_message);
    unsettled_ += {data.payload, 1};
    // Under go-back-0 nothing is safe until its whole message is in.
    if (rewind_ == Rewind::to_message_start && completed == 0) return;
    deliver(now, std::exchange(unsettled_, {}), completed);
    message_start_ = arrived_.cumulative();
  }

  void reject(const Packet& data) {
    if (gap_reported_) return;
    gap_reported_ = true;
    reply(data, PacketKind::nak, arrived_.cumulative());
    if (rewind_ == Rewind::to_message_start) restart_message();
  }

  void restart_message() {
    arrived_.rewind(message_start_);
    unsettled_ = {};
  }

  Scoreboard arrived_;
  Delivery unsettled_;
  Sequence message_start_ = 0;
  int reorder_window_;
  Rewind rewind_;
  bool gap_reported_ = false;
};

}  // namespace

QueuePair open_go_back_n(const QpSetup& setup, const StreamTransport& transport, const GoBackRules& rules) {
  return {std::make_unique<GoBackSender>(setup, transport, rules),
          std::make_unique<GoBackReceiver>(setup, transport, rules)};
}

}  // namespace fabricsim
