#pragma once

#include "transport/scoreboard.hpp"

namespace fabricsim {

/// What one path has sent and must resend: sections 4.4.1 and 4.6. It numbers its packets itself (FSN).
class PathTracker {
 public:
  Sequence next() const { return oldest_ + packets_.size(); }
  Sequence oldest() const { return oldest_; }
  int span() const { return static_cast<int>(packets_.size()); }
  int in_flight() const { return in_flight_; }
  /// The QP's number for a packet that this path carries.
  Sequence packet(Sequence fsn) const { return packets_[static_cast<std::size_t>(fsn - oldest_)]; }
  void prefetch() const { packets_.prefetch_ends(); }

  Sequence add(Sequence packet) {
    packets_.push(packet);
    ++in_flight_;
    return next() - 1;
  }

  /// Calls `on_packet` with the QP's number of each packet newly acknowledged, and returns their count.
  template <class OnPacket>
  int acknowledge(Sequence cumulative, const Sack* sack, OnPacket&& on_packet) {
    const int before = in_flight_;
    acked_.merge(cumulative, sack, [&](Sequence fsn) {
      --in_flight_;
      on_packet(packet(fsn));
    });
    for (; oldest_ < acked_.cumulative(); ++oldest_) packets_.pop();
    // After a partial burst, each packet acknowledged lets one more be resent.
    if (resend_end_ < recovery_end_) release(before - in_flight_);
    skip_acknowledged();
    return before - in_flight_;
  }

  /// Queues the holes that are more than `tolerance` packets below the highest one acknowledged, each only once.
  /// Returns how many had not been counted as lost before.
  int find_holes(int tolerance) {
    if (!acked_.has_holes()) return 0;
    const Sequence end = acked_.horizon() - 1 - tolerance;
    int lost = 0;
    for (holes_counted_to_ = std::max(holes_counted_to_, oldest_); holes_counted_to_ < end; ++holes_counted_to_) {
      lost += acked_.has(holes_counted_to_) ? 0 : 1;
    }
    resend_end_ = std::max(resend_end_, end);
    return lost;
  }

  void time_out(int burst) {
    cursor_ = resend_end_ = oldest_;
    recovery_end_ = next();
    release(burst);
  }

  /// The last packet that is not yet acknowledged. Its ACK will show any holes before it.
  Sequence tail() const {
    Sequence fsn = next() - 1;
    while (acked_.has(fsn)) --fsn;
    return fsn;
  }

  /// The timeout has proved needless, so ACKs release no more resends.
  void cancel_recovery() { recovery_end_ = resend_end_; }

  bool has_resend_due() const { return cursor_ < resend_end_; }

  Sequence take_resend() {
    const Sequence fsn = cursor_++;
    skip_acknowledged();
    return fsn;
  }

 private:
  void release(int packets) {
    for (resend_end_ = std::max(resend_end_, oldest_); packets > 0 && resend_end_ < recovery_end_; ++resend_end_) {
      if (!acked_.has(resend_end_)) --packets;
    }
  }

  void skip_acknowledged() {
    cursor_ = std::max(cursor_, oldest_);
    while (cursor_ < acked_.horizon() && acked_.has(cursor_)) ++cursor_;
  }

  Ring<Sequence> packets_;
  Scoreboard acked_;
  Sequence oldest_ = 0;
  Sequence cursor_ = 0;  ///< snd.cur: the holes from here to `resend_end_` are due to be resent.
  Sequence resend_end_ = 0;
  Sequence recovery_end_ = 0;
  Sequence holes_counted_to_ = 0;
  int in_flight_ = 0;
};

}  // namespace fabricsim
