// CUBIC (RFC 9438). Like Linux by default, it reacts to loss and not to marks.

#include "transport/cc/tcp_window.hpp"

namespace fabricsim {
namespace {

struct CubicSettings {
  int initial_window = TcpWindow::usual_initial_window;
  double beta = 0.7;
  double c = 0.4;
};

class CubicController : public TcpWindow {
 public:
  CubicController(Rate line_rate, const Framing& framing, const CubicSettings& settings)
      : TcpWindow(line_rate, framing, settings.initial_window), settings_(settings) {}

 private:
  double growth_per_packet(const AckReport& ack) override {
    const double until_plateau = std::cbrt((plateau_ - after_cut_) / settings_.c);
    const double target =
        plateau_ + settings_.c * std::pow(to_seconds(ack.now - last_cut() + ack.round_trip) - until_plateau, 3);
    // On a data centre's round trips the cubic is nearly flat, and this Reno-friendly term does the growing.
    const double reno = packets() >= plateau_ ? 1 : 3 * (1 - settings_.beta) / (1 + settings_.beta);
    return std::max(reno, std::min(target - packets(), packets() / 2)) / packets();
  }

  double share_kept_on_loss() override {
    // Fast convergence: a flow that lost below its last plateau leaves room for newcomers.
    plateau_ = packets() < plateau_ ? packets() * (1 + settings_.beta) / 2 : packets();
    after_cut_ = packets() * settings_.beta;
    return settings_.beta;
  }

  const CubicSettings& settings_;
  double plateau_ = 0;
  double after_cut_ = 0;
};

class Cubic : public CongestionControl {
 public:
  Settings declare() override {
    return {
        TcpWindow::declare_initial_window(settings_.initial_window),
        setting::fraction("beta", settings_.beta, "The share of the window kept on a loss.").within(0.1, 0.99),
        setting::number("c", settings_.c, "The cubic's steepness, in packets per second cubed.").within(1e-3, 1e15)};
  }

  std::unique_ptr<Controller> start(const PathFacts& path, const Framing& framing) const override {
    return std::make_unique<CubicController>(path.line_rate, framing, settings_);
  }

 private:
  CubicSettings settings_;
};

}  // namespace

std::shared_ptr<CongestionControl> make_cubic() { return std::make_shared<Cubic>(); }

}  // namespace fabricsim
