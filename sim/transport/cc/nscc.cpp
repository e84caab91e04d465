// Ultra Ethernet's sender congestion control, driven by delay and ECN, with the constants of the consortium's
// simulator.

#include "transport/cc/congestion.hpp"

namespace fabricsim {
namespace {

struct NsccSettings {
  std::optional<Time> base_round_trip;
  std::optional<Time> target_delay;
  double max_window = 1.5;
  double gamma = 0.8;
  double deepest_cut = 0.5;
  double delay_gain = 0.0125;
  bool quick_adapt = true;
};

/// Times are in microseconds and sizes in bytes.
class NsccController : public Controller {
 public:
  NsccController(const NsccSettings& settings, Rate line_rate, const Framing& framing)
      : Controller(line_rate),
        settings_(settings),
        frame_(static_cast<double>(framing.full())),
        longest_round_trip_(to_microseconds(settings.base_round_trip.value())),
        target_(to_microseconds(settings.target_delay.value())),
        base_round_trip_(longest_round_trip_) {
    // The gains were chosen for 100 Gb/s and 12 us, and are scaled from there.
    size_scale_ = bytes_per_microsecond() * longest_round_trip_ / 150'000;
    packet_scaled_ = static_cast<double>(framing.mtu) * size_scale_;
    resize(largest_window());
  }

  void on_ack(const AckReport& ack) override {
    const double now = to_microseconds(ack.now);
    const auto bytes = static_cast<double>(ack.acknowledged);
    base_round_trip_ = std::min(base_round_trip_, to_microseconds(ack.round_trip));
    const double delay = to_microseconds(ack.round_trip) - base_round_trip_;
    // A long delay without a mark is one slow path, not a congested fabric.
    average(!ack.marked && delay > target_ ? base_round_trip_ / 4 : delay);
    achieved_ += bytes;
    since_adjusting_ += bytes;
    if (quick_adapt(now, bytes, ack.marked, delay, ack.in_flight)) return;

    if (!ack.marked && delay >= target_) pending_increase_ += 5 * packet_scaled_ * bytes;
    if (!ack.marked && delay < target_) increase_proportionally(bytes, delay);
    if (ack.marked && delay >= target_) decrease(now);
    apply_increase(now);
  }

  void on_loss(const LossReport& loss) override {
    const auto bytes = static_cast<double>(loss.lost);
    if (loss.cause == LossReport::Cause::trimmed) {
      average(longest_round_trip_);
      trimmed_ = true;
      if (quick_adapt(to_microseconds(loss.now), bytes, true, 0, loss.in_flight)) return;
    }
    resize(exact_window_ - bytes);
  }

 private:
  double bytes_per_microsecond() const { return rate_.bps / 8e6; }
  double largest_window() const {
    return std::max(frame_, settings_.max_window * bytes_per_microsecond() * base_round_trip_);
  }
  void average(double delay) { average_delay_ += settings_.delay_gain * (delay - average_delay_); }

  void resize(double window) {
    exact_window_ = std::clamp(window, frame_, largest_window());
    window_ = static_cast<Bytes>(exact_window_);
  }

  /// In a heavy incast, drops the window straight to what got through. Returns whether it has dealt with the signal.
  bool quick_adapt(double now, double bytes, bool congested, double delay, Bytes in_flight) {
    to_ignore_ -= bytes;
    bool dealt_with = congested && to_ignore_ > 0;
    if (!dealt_with && now > period_end_) {
      dealt_with = settings_.quick_adapt && period_end_ > 0 && (trimmed_ || delay > 4 * target_) &&
                   achieved_ < largest_window() / 8;
      if (dealt_with) {
        resize(achieved_);
        to_ignore_ = static_cast<double>(in_flight);
        trimmed_ = false;
      }
      achieved_ = 0;
      period_end_ = now + base_round_trip_ + target_;
    }
    if (dealt_with) pending_increase_ = since_adjusting_ = 0;
    return dealt_with;
  }

  void increase_proportionally(double bytes, double delay) {
    uncongested_bytes_ = delay < 1 ? uncongested_bytes_ + bytes : 0;
    in_fast_increase_ = delay < 1 && (in_fast_increase_ || uncongested_bytes_ > exact_window_);
    if (in_fast_increase_) {
      resize(exact_window_ + size_scale_ / 4 * bytes);
    } else {
      pending_increase_ += 4 * packet_scaled_ / 12 * bytes * (target_ - delay);
    }
  }

  void decrease(double now) {
    uncongested_bytes_ = 0;
    in_fast_increase_ = false;
    if (average_delay_ <= target_ || now - cut_at_ <= base_round_trip_) return;
    resize(exact_window_ *
           std::max(1 - settings_.gamma * (average_delay_ - target_) / average_delay_, settings_.deepest_cut));
    cut_at_ = now;
  }

  void apply_increase(double now) {
    const bool period_over = now - adjusted_at_ > longest_round_trip_;
    const bool due = since_adjusting_ > 8 * frame_ || period_over;
    resize(exact_window_ + (due ? pending_increase_ / exact_window_ : 0) + (period_over ? 0.15 * packet_scaled_ : 0));
    if (due) pending_increase_ = since_adjusting_ = 0;
    if (period_over) adjusted_at_ = now;
  }

  const NsccSettings& settings_;
  double frame_;
  double longest_round_trip_;
  double target_;
  double base_round_trip_;
  double size_scale_;
  double packet_scaled_;
  double exact_window_ = 0;
  double average_delay_ = 0;
  double pending_increase_ = 0;
  double since_adjusting_ = 0;
  double adjusted_at_ = 0;
  double cut_at_ = 0;
  double uncongested_bytes_ = 0;
  double achieved_ = 0;
  double period_end_ = 0;
  double to_ignore_ = 0;
  bool in_fast_increase_ = false;
  bool trimmed_ = false;
};

class Nscc : public CongestionControl {
 public:
  Settings declare() override {
    return {
        setting::time("base_round_trip", settings_.base_round_trip, "The idle round trip that the gains are scaled by.")
            .within(1ns, 10s)
            .otherwise("the longest route's"),
        setting::time("target_delay", settings_.target_delay, "The queueing delay to aim for.")
            .within(1ns, 10s)
            .otherwise("0.75 round trips, or 1 without trimming"),
        setting::number("max_window", settings_.max_window,
                        "The first and largest window, in bandwidth-delay products.")
            .within(0.01, 100.0),
        setting::fraction("gamma", settings_.gamma, "How much of the excess delay one cut removes."),
        setting::fraction("deepest_cut", settings_.deepest_cut, "One cut leaves at least this share of the window."),
        setting::fraction("delay_gain", settings_.delay_gain, "Gain of the average delay."),
        setting::flag("quick_adapt", settings_.quick_adapt,
                      "In a heavy incast, drop the window straight to what got through."),
    };
  }

  void resolve(const PathFacts& longest, const Framing& framing) override {
    default_to(settings_.base_round_trip, framing.round_trip(longest));
    default_to(settings_.target_delay, scaled(*settings_.base_round_trip, longest.trims ? 0.75 : 1));
  }

  std::unique_ptr<Controller> start(const PathFacts& path, const Framing& framing) const override {
    return std::make_unique<NsccController>(settings_, path.line_rate, framing);
  }

 private:
  NsccSettings settings_;
};

}  // namespace

std::shared_ptr<CongestionControl> make_nscc() { return std::make_shared<Nscc>(); }

}  // namespace fabricsim
