#pragma once

#include "transport/cc/congestion.hpp"

namespace fabricsim {

/// What TCP's controllers share: slow start, one cut per window of data, and the restart after a timeout (RFC 5681).
class TcpWindow : public Controller {
 public:
  TcpWindow(Rate line_rate, const Framing& framing, int initial_packets)
      : Controller(line_rate), frame_(static_cast<double>(framing.full())) {
    resize(initial_packets);
  }

  void on_ack(const AckReport& ack) override {
    // The window grows only while at least half of it is in use, and not during recovery.
    const bool is_used = 2 * (ack.in_flight + ack.acknowledged) >= window_;
    const double acknowledged = static_cast<double>(ack.acknowledged) / frame_;
    if (is_used && packets_ < threshold_) {
      resize(std::min(packets_ + acknowledged, threshold_));
    } else if (is_used && is_after_last_cut(ack.now - ack.round_trip)) {
      resize(packets_ + growth_per_packet(ack) * acknowledged);
    }
  }

  void on_loss(const LossReport& loss) override {
    if (is_after_last_cut(loss.sent_at) && packets_ > 1) cut(loss.now, share_kept_on_loss());
    if (loss.cause != LossReport::Cause::timeout) return;
    cut_at_ = loss.now;
    resize(1);
  }

  static Setting declare_initial_window(int& packets) {
    return setting::count("initial_window", packets, "Packets sent before the first ACK.").within(1, 65536);
  }
  static constexpr int usual_initial_window = 10;  // RFC 6928.

 protected:
  /// In congestion avoidance.
  virtual double growth_per_packet(const AckReport& /*ack*/) { return 1 / packets_; }
  virtual double share_kept_on_loss() { return 0.5; }

  double packets() const { return packets_; }
  Time last_cut() const { return cut_at_; }
  bool is_after_last_cut(Time sent_at) const { return sent_at >= cut_at_; }

  void cut(Time now, double share_kept) {
    threshold_ = std::max(2.0, packets_ * share_kept);
    cut_at_ = now;
    resize(std::min(packets_, threshold_));
  }

 private:
  void resize(double packets) {
    packets_ = packets;
    window_ = static_cast<Bytes>(packets * frame_);
  }

  double frame_;
  double packets_ = 0;
  double threshold_ = std::numeric_limits<double>::infinity();
  Time cut_at_{};
};

}  // namespace fabricsim
