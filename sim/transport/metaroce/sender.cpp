#include "core/prefetch.hpp"
#include "transport/metaroce/ports.hpp"
#include "transport/metaroce/timers.hpp"
#include "transport/metaroce/tracker.hpp"
#include "transport/metaroce/windows.hpp"

namespace fabricsim {
namespace {

class MetaRoceSender : public Sender {
 public:
  MetaRoceSender(const QpSetup& setup, const Transport& transport, const MetaRoceRules& rules)
      : Sender(setup, transport.framing(), transport.retry_policy()),
        rules_(rules),
        line_rate_(setup.path.line_rate),
        ack_every_(transport.ack_every()),
        paths_(static_cast<std::size_t>(rules.paths.value())),
        idle_round_trip_(framing().round_trip(setup.path)),
        timers_(rules, transport.timeout()),
        windows_(rules.windows, *rules.paths, rules.max_path_window.value(),
                 rules.windows.initial_window.value_or(std::ceil(cap_for(setup.path.line_rate, idle_round_trip_)))),
        ports_(setup, *rules.paths, rules.port_holdoff),
        remote_ports_up_(setup.ports) {}

  Limit limit() const override { return Window{windows_.total() * static_cast<double>(framing().full())}; }

  void prefetch_for(const Packet* reply) const override {
    Sender::prefetch_for(reply);
    for (const std::size_t index : likely_paths(reply)) {
      prefetch_object(&paths_[index], sizeof(Path) + 63);
      timers_.prefetch(index);
    }
    windows_.prefetch();
  }

  void prefetch_records_for(const Packet* reply) const override {
    for (const std::size_t index : likely_paths(reply)) paths_[index].tracker.prefetch();
  }

 private:
  struct Path {
    PathTracker tracker;
    Sequence filled_at = 0;  ///< One past the packet that last filled the window.
    int unasked = 0;
    std::uint16_t source_port = 0;  ///< 0 until the next packet takes a fresh one.
  };

  /// Of this reply, or of the next send. A QP that has to wait its turn mostly stays on one path, or goes on to the
  /// next.
  std::array<std::size_t, 2> likely_paths(const Packet* reply) const {
    if (reply != nullptr) return {reply->path, reply->path};
    const std::size_t last = std::min<std::size_t>(turn_, paths_.size() - 1);
    return {last, last + 1 < paths_.size() ? last + 1 : 0};
  }

  Rate top_rate() const override { return line_rate_; }
  bool has_new_data() const { return next_packet_ < posted(); }

  void on_open(Time now) override {
    fast_start_began_ = now;
    for (unsigned index = 0; index < paths_.size(); ++index) refresh(index);
  }

  // Sending

  [[gnu::flatten]] Plan plan(Time now) override {
    if (idle_since_ != never) leave_idle(now);
    for_each_path(ports_.update(now, nic().ports_up, remote_ports_up_), [this](unsigned index) {
      windows_.on_displaced(index);
      refresh(index);
    });
    if (!has_new_data()) {
      return {ports_.ports_of(resend_due_ | tail_resend_due_), std::min(timers_.next_deadline(), tail_deadline())};
    }
    const PathMask for_new_data = paths_for_new_data();
    const bool held_by_pacer = for_new_data != 0 && paced_until_ > now;
    return {ports_.ports_of(resend_due_ | (held_by_pacer ? 0 : for_new_data)),
            std::min(timers_.next_deadline(), held_by_pacer ? paced_until_ : never)};
  }

  /// Section 4.7. The tails are resent once for each silence; after that the timers take over.
  Time tail_deadline() const {
    const bool may_resend = rules_.tail_resend && !tails_resent_ && timers_.round_trip().measured();
    return may_resend ? active_at_ + timers_.tail_wait() : never;
  }

  void leave_idle(Time now) {
    if (now - idle_since_ >= rules_.windows.restart_after_idle.value_or(never)) {
      windows_.restart();
      for (unsigned index = 0; index < paths_.size(); ++index) refresh(index);
    }
    fast_start_began_ = now;
    idle_since_ = never;
  }

  PathMask paths_for_new_data() const { return windows_.in_fast_start() ? open_ | can_grow_ : open_; }

  [[gnu::flatten]] Packet on_send(Time now, unsigned port) override {
    const PathMask here = ports_.paths_on(port);
    const bool resending = (resend_due_ & here) != 0 || !has_new_data();
    const unsigned index = resending ? take_turn((resend_due_ | tail_resend_due_) & here) : choose_path(now, here);
    Path& path = paths_[index];
    const Sequence fsn = resending ? take_resend(index) : path.tracker.add(next_packet_);
    // To read a new one back from the tracker would be to wait for memory.
    const Sequence number = resending ? path.tracker.packet(fsn) : next_packet_++;
    active_at_ = now;
    if (path.source_port == 0) path.source_port = nic().fresh_source_port();
    if (resending) ++nic().retransmits;

    Packet packet = data_packet(now, number);
    packet.path = index;
    packet.path_sequence = static_cast<std::uint16_t>(fsn);
    packet.source_port = path.source_port;
    packet.more_to_send = posted() - next_packet_ >= windows_.whole();
    packet.wants_ack = ++path.unasked >= ack_every_ || resending || packet.ends_message || needs_prompt_ack(now, index);
    if (packet.wants_ack) path.unasked = 0;

    // One packet of burst is allowed, and resends skip the wait but are charged.
    if (pace_) {
      paced_until_ = std::max(paced_until_, now - pace_->time_for(framing().full())) + pace_->time_for(packet.bytes);
    }
    if (path.tracker.in_flight() >= windows_.of(index)) path.filled_at = path.tracker.next();
    timers_.on_send(now, index);
    refresh(index);
    return packet;
  }

  Sequence take_resend(unsigned index) {
    tail_resend_due_ &= ~path_bit(index);
    PathTracker& tracker = paths_[index].tracker;
    if (tracker.has_resend_due()) return tracker.take_resend();
    ++nic().tail_resends;
    return tracker.tail();
  }

  unsigned choose_path(Time now, PathMask here) {
    const PathMask growing = windows_.in_fast_start() ? windows_.fast_start_choices(here & can_grow_) : 0;
    if (growing == 0) return take_turn(open_ & here);
    const unsigned index = take_turn(growing);
    windows_.grow_by_sending(index);
    if (now - fast_start_began_ >= std::max(idle_round_trip_, timers_.round_trip().smoothed()) + rules_.windows.omega) {
      windows_.end_fast_start();
    }
    return index;
  }

  unsigned take_turn(PathMask among) {
    const PathMask later = among & ~(path_bit(turn_) | (path_bit(turn_) - 1));
    return turn_ = static_cast<unsigned>(std::countr_zero(later != 0 ? later : among));
  }

  /// Section 4.2.1. Near the end of the data any packet may be its path's last.
  bool needs_prompt_ack(Time now, unsigned index) const {
    const Path& path = paths_[index];
    const int window = windows_.of(index);
    return path.tracker.in_flight() >= window || path.tracker.span() >= rules_.sack_bits ||
           window < rules_.ack_below_window || posted() - next_packet_ < windows_.whole() ||
           timers_.is_slow(now, index);
  }

  /// Brings the masks up to date for one path.
  void refresh(unsigned index) {
    const PathTracker& tracker = paths_[index].tracker;
    const auto assign = [index](PathMask& mask, bool value) {
      mask = (mask & ~path_bit(index)) | (PathMask{value} << index);
    };
    const bool trackable = tracker.span() < rules_.sack_bits;
    assign(open_, trackable && tracker.in_flight() < windows_.of(index));
    assign(can_grow_, trackable && windows_.of(index) < rules_.max_path_window);
    assign(resend_due_, tracker.has_resend_due());
    assign(drained_, tracker.span() == 0);
  }

  // Acknowledgments

  [[gnu::flatten]] void on_reply(Time now, const Packet& ack) override {
    const unsigned index = ack.path;
    Path& path = paths_[index];
    const Sequence cumulative = unwrap(ack.sequence, path.tracker.oldest());
    const Sack* sack = nic().attachments->sack(ack);
    const Time sample = age_of(ack.stamp, now);
    if ((sack == nullptr && cumulative <= path.tracker.oldest()) || timers_.is_too_old(index, sample)) return;

    // A packet from before the timeout was only slow, and those behind it probably are too.
    if (sack == nullptr && timers_.predates_timeout(index, now - sample)) path.tracker.cancel_recovery();
    const bool window_used = 2 * path.tracker.in_flight() > windows_.of(index);
    const bool window_filled = path.tracker.oldest() < path.filled_at;
    const int packets = path.tracker.acknowledge(cumulative, sack, [this](Sequence packet) { acked_.mark(packet); });
    const int marks = nic().ignores_marks ? 0 : static_cast<int>(ack.marks);
    if (has_new_data() || marks > 0) windows_.end_fast_start();
    take_hint(ack.rate_hint_gbps, sample);
    adjust_windows(
        {.path = index,
         .packets = packets,
         .marks = marks,
         .window_used = window_used,
         .window_filled = window_filled,
         .faster_than_average = sample <= timers_.round_trip().smoothed() || !timers_.round_trip().measured(),
         .drained = drained_});

    // The cap above used the round trip from before this ACK, as section 6.3.3 requires.
    timers_.on_ack(index, sample, path.tracker.span() == 0);
    remote_ports_up_ = ack.ports_up;

    if (packets > 0) {
      note_progress(now);
      active_at_ = now;
      tails_resent_ = false;
      tail_resend_due_ &= ~drained_;
    }
    complete_messages(now, acked_.cumulative());
    if (acked_.cumulative() == posted()) idle_since_ = now;
  }

  double cap_for(Rate rate, Time round_trip) const {
    return rules_.windows.gamma * rate.bps * to_seconds(round_trip + rules_.windows.omega) /
           static_cast<double>(8 * framing().mtu);
  }

  void take_hint(std::uint16_t hint_gbps, Time sample) {
    if (!rules_.windows.adapts) return;
    if (!rules_.windows.rate_hints) {
      if (!windows_.in_fast_start()) windows_.set_cap(std::numeric_limits<double>::infinity());
      return;
    }
    const Rate target = std::min(gbps(hint_gbps), nic().working_rate);
    least_sample_ = std::min(least_sample_, sample);
    const bool smoothed = rules_.windows.cap_by == WindowRules::CapBy::smoothed && timers_.round_trip().measured();
    windows_.set_cap(cap_for(target, smoothed ? timers_.round_trip().smoothed() : least_sample_));
    const Rate pace = target * rules_.windows.pacing;
    pace_ = pace.bps > 0 && pace < nic().working_rate ? std::optional(pace) : std::nullopt;
  }

  void adjust_windows(const PathWindows::Ack& ack) {
    const PathMask active_before = windows_.active();
    windows_.on_ack(ack);
    if (rules_.sack_resend != MetaRoceRules::SackResend::off) {
      const bool delayed = rules_.sack_resend == MetaRoceRules::SackResend::delayed;
      const int tolerance = delayed ? static_cast<int>(rules_.reorder_tolerance * windows_.of(ack.path)) : 0;
      if (const int lost = paths_[ack.path].tracker.find_holes(tolerance); lost > 0) windows_.on_loss(ack.path, lost);
    }
    refresh(ack.path);
    if (windows_.last_awarded() != ack.path) refresh(windows_.last_awarded());
    // A path that is opened anew tries another route (7.4.2).
    for_each_path(windows_.active() & ~active_before, [this](unsigned index) { paths_[index].source_port = 0; });
  }

  // Timeouts

  void on_wake(Time now) override {
    if (!has_new_data() && now >= tail_deadline()) {
      tails_resent_ = true;
      tail_resend_due_ = ~drained_ & (~PathMask{0} >> (most_paths - paths_.size()));
    }
    for_each_path(timers_.expire(now, [this] { return draw_timeout_factor(); }), [&](unsigned index) {
      ++nic().timeouts;
      if (timers_.timeouts_in_a_row(index) >= rules_.new_source_port_after) paths_[index].source_port = 0;
      if (timers_.timeouts_in_a_row(index) >= rules_.new_port_after) ports_.move_away(now, index);
      paths_[index].tracker.time_out(rules_.timeout_burst);
      refresh(index);
    });
  }

  const MetaRoceRules& rules_;
  Rate line_rate_;
  int ack_every_;
  unsigned turn_ = most_paths - 1;
  std::vector<Path> paths_;
  PathMask open_ = 0;        ///< Has window for a new packet.
  PathMask can_grow_ = 0;    ///< Could take one in fast start.
  PathMask resend_due_ = 0;  ///< Has a packet to resend.
  PathMask tail_resend_due_ = 0;
  PathMask drained_ = 0;
  Time active_at_{};  ///< When it last sent a packet, or had one acknowledged.
  bool tails_resent_ = false;
  Sequence next_packet_ = 0;
  Scoreboard acked_;
  Time idle_round_trip_;
  PathTimers timers_;
  Time least_sample_ = never;
  PathWindows windows_;
  PathPorts ports_;
  PortMask remote_ports_up_;
  std::optional<Rate> pace_;
  Time paced_until_{};
  Time fast_start_began_{};
  Time idle_since_ = never;
};

}  // namespace

std::unique_ptr<Sender> make_metaroce_sender(const QpSetup& setup, const Transport& transport,
                                             const MetaRoceRules& rules) {
  return std::make_unique<MetaRoceSender>(setup, transport, rules);
}

}  // namespace fabricsim
