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
      : StreamSender(setup, transport), rules_(rules), timer_(rules.schedule), profile_(transport.nic()) {}

 private:
  Bytes in_flight() const { return (next_ - acked_) * framing().full(); }

  bool window_is_open() const { return next_ < burst_end_ && (!is_clocked_by_acks() || window_allows(in_flight())); }

  [[gnu::flatten]] Packet on_send(Time now, unsigned /*port*/) override {
    const Sequence number = next_++;
    // The short timer of adaptive retransmission must not mistake coalesced ACKs for silence.
    const bool timer_half_gone = deadline_ - now < timer_.length() / 2;
    const Packet packet = emit(now, number, timer_half_gone || !window_is_open());
    if (packet.wants_ack) {
      asked_ = std::max(asked_, next_);
      if (deadline_ == never) deadline_ = now + timer_.length();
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
      on_nak(now, now - age_of(reply.stamp, now));
    }
  }

  /// `sent_at` is when the packet that drew the NAK left.
  [[gnu::noinline]] void on_nak(Time now, Time sent_at) {
    if (profile_.nak_repeat && sent_at < went_back_at_) return;  // A repeat, which the resends will answer.
    const Time reaction = profile_.beyond_latency(profile_.nak_reaction);
    resume_at_ = now + reaction;
    note_recovery_pause(reaction);
    go_back(now, LossReport::Cause::gap, sent_at, 1);
    deadline_ = resume_at_ + timer_.length();
  }

  void advance(Time now, Sequence expected) {
    acked_ = expected;
    next_ = std::max(next_, acked_);
    retries_used_ = 0;
    timer_ = RetryTimer(rules_.schedule);
    burst_end_ = no_end;
    deadline_ = asked_ > acked_ ? std::max(now, resume_at_) + timer_.length() : never;
    if (acked_ > highest_acked_) {
      highest_acked_ = acked_;
      note_progress(now);
    }
    complete_messages(now, acked_);
  }

  void on_wake(Time now) override {
    if (now < deadline_) return;
    ++nic().timeouts;
    go_back(now, LossReport::Cause::timeout, now, timer_.expire(rules_.schedule));
    if (profile_.timeout_burst && timer_.timeouts_in_a_row() > 1) burst_end_ = acked_ + *profile_.timeout_burst;
    deadline_ = now + scaled(timer_.length(), draw_jitter());
  }

  /// Real NICs' adaptive timers are not in step either. If they were, those that lost together would collide again.
  double draw_jitter() {
    if (!rules_.schedule.is_firmware) return draw_timeout_factor();
    return timer_.length() < rules_.schedule.nominal ? draw_centred_timeout_factor() : 1;
  }

  void go_back(Time now, LossReport::Cause cause, Time sent_at, int tries_spent) {
    retries_used_ += tries_spent;
    if (retries_used_ > rules_.retries) {
      fail(now, Notice::Kind::retries_exhausted);
      return;
    }
    controller(now).on_loss({now, cause, sent_at, framing().full(), in_flight()});
    if (rules_.rewind == Rewind::to_message_start) acked_ = oldest_message();
    next_ = acked_;
    went_back_at_ = now;
  }

  [[gnu::flatten]] Plan plan(Time now) override {
    if (now < resume_at_) [[unlikely]] {
      return {0, resume_at_};
    }
    return plan_for(now, next_ < posted() && window_is_open(), deadline_);
  }

  static constexpr Sequence no_end = std::numeric_limits<Sequence>::max();

  const GoBackRules& rules_;
  Sequence next_ = 0;
  Sequence acked_ = 0;
  Sequence highest_acked_ = 0;
  Sequence asked_ = 0;  ///< One past the highest packet that asked for an ACK; the timer runs only for those.
  Time deadline_ = never;
  Time resume_at_{};             ///< When the NIC will have acted on the last NAK.
  Sequence burst_end_ = no_end;  ///< After repeated timeouts, it sends up to here and waits.
  RetryTimer timer_;
  int retries_used_ = 0;
  Time went_back_at_{};
  const NicProfile& profile_;
};

class GoBackReceiver : public StreamReceiver {
 public:
  GoBackReceiver(const QpSetup& setup, const StreamTransport& transport, const GoBackRules& rules)
      : StreamReceiver(setup, transport),
        reorder_window_(rules.reorder_window_on(setup.path)),
        rewind_(rules.rewind),
        profile_(transport.nic()) {}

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
      reject(now, data);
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
    undelivered_ += {data.payload, 1};
    // Under go-back-0 nothing is safe until its whole message is in.
    if (rewind_ == Rewind::to_message_start && completed == 0) return;
    deliver(now, std::exchange(undelivered_, {}), completed);
    message_start_ = arrived_.cumulative();
  }

  void reject(Time now, const Packet& data) {
    if (gap_reported_ && (!profile_.nak_repeat || is_left_to_timer_)) return;
    if (!gap_reported_) is_left_to_timer_ = data.starts_message && !profile_.nak_for_tail;
    rejected_ = data;
    Time due = now + profile_.beyond_latency(profile_.nak_delay);
    if (std::exchange(gap_reported_, true)) {
      if (is_timer_set()) return;
      due = std::max(due, nak_sent_at_ + *profile_.nak_repeat);
    }
    set_timer(due > now ? due : never);
    if (due == now) on_timer(now);
  }

  /// The NAK is ready, but the gap may have closed meanwhile.
  void on_timer(Time now) override {
    if (!gap_reported_ || is_left_to_timer_) return;
    const bool is_first_nak = std::exchange(nak_sent_for_, arrived_.cumulative()) != arrived_.cumulative();
    nak_sent_at_ = now;
    reply(rejected_, PacketKind::nak, arrived_.cumulative());
    if (profile_.loss_cut > 0 && is_first_nak) notify_loss(now, rejected_);
    if (rewind_ == Rewind::to_message_start) restart_message();
  }

  void restart_message() {
    arrived_.rewind(message_start_);
    undelivered_ = {};
  }

  Scoreboard arrived_;
  Delivery undelivered_;
  Sequence message_start_ = 0;
  int reorder_window_;
  Rewind rewind_;
  bool gap_reported_ = false;
  bool is_left_to_timer_ = false;  ///< The present gap gets no NAK.
  const NicProfile& profile_;
  Packet rejected_{};
  Time nak_sent_at_{};
  Sequence nak_sent_for_ = -1;
};

}  // namespace

int GoBackRules::reorder_window_on(const PathFacts& route) const {
  return reorder_window.value_or(route.reorders && rewind == Rewind::to_gap ? usual_reorder_window : 0);
}

QueuePair open_go_back_n(const QpSetup& setup, const StreamTransport& transport, const GoBackRules& rules) {
  return {std::make_unique<GoBackSender>(setup, transport, rules),
          std::make_unique<GoBackReceiver>(setup, transport, rules)};
}

}  // namespace fabricsim
