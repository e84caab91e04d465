// DCTCP (RFC 8257): the window is cut in proportion to the share of packets marked.

#include "transport/cc/tcp_window.hpp"

namespace fabricsim {
namespace {

class DctcpController : public TcpWindow {
 public:
  DctcpController(Rate line_rate, const Framing& framing, int initial_packets, double gain)
      : TcpWindow(line_rate, framing, initial_packets), gain_(gain) {}

  void on_ack(const AckReport& ack) override {
    const Time sent_at = ack.now - ack.round_trip;
    acknowledged_ += ack.acknowledged;
    if (ack.marked) marked_ += ack.acknowledged;
    if (sent_at >= round_began_ && acknowledged_ > 0) {
      alpha_ += gain_ * (static_cast<double>(marked_) / static_cast<double>(acknowledged_) - alpha_);
      acknowledged_ = marked_ = 0;
      round_began_ = ack.now;
    }
    if (ack.marked && is_after_last_cut(sent_at)) {
      cut(ack.now, 1 - alpha_ / 2);
    } else {
      TcpWindow::on_ack(ack);
    }
  }

 private:
  double gain_;
  double alpha_ = 1;
  Bytes acknowledged_ = 0;
  Bytes marked_ = 0;
  Time round_began_{};
};

class Dctcp : public CongestionControl {
 public:
  Settings declare() override {
    return {TcpWindow::declare_initial_window(initial_window_),
            setting::fraction("g", gain_, "Gain of the estimate of the marked share.")};
  }

  std::unique_ptr<Controller> start(const PathFacts& path, const Framing& framing) const override {
    return std::make_unique<DctcpController>(path.line_rate, framing, initial_window_, gain_);
  }

  /// A step at 30 kB per 10 Gb/s.
  Marking marking(Time /*round_trip*/) const override { return {24us, 24us, 1}; }

 private:
  int initial_window_ = TcpWindow::usual_initial_window;
  double gain_ = 1.0 / 16;
};

}  // namespace

std::shared_ptr<CongestionControl> make_dctcp() { return std::make_shared<Dctcp>(); }

}  // namespace fabricsim
