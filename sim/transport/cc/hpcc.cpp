// HPCC (Li et al., SIGCOMM 2019): the switches report their load, and the sender steers the busiest link to eta.

#include "transport/cc/congestion.hpp"

namespace fabricsim {
namespace {

struct HpccSettings {
  double eta = 0.95;
  int max_stage = 0;
  std::optional<Rate> rate_ai;
  Rate min_rate = mbps(100);
  std::optional<Time> base_round_trip;
  Bytes header = 42;
};

class HpccController : public Controller {
 public:
  HpccController(const HpccSettings& settings, Rate line_rate)
      : Controller(line_rate),
        settings_(settings),
        period_(settings.base_round_trip.value()),
        line_rate_(line_rate),
        reference_(line_rate) {
    window_ = rate_.bytes_in(period_);
  }

  void on_ack(const AckReport& ack) override {
    if (ack.telemetry == nullptr) return;
    const bool measured = measure(*ack.telemetry);
    previous_ = *ack.telemetry;
    if (!measured) return;

    const bool multiplies = load_ >= settings_.eta || stage_ >= settings_.max_stage;
    const Rate wanted =
        reference_ * (multiplies ? settings_.eta / std::max(load_, 1e-3) : 1) + settings_.rate_ai.value();
    rate_ = std::min(std::max(wanted, settings_.min_rate), line_rate_);
    window_ = rate_.bytes_in(period_);
    // The reference rate changes once a round trip, or the sender would react to the same queue many times.
    if (ack.now - ack.round_trip < reference_set_at_) return;
    reference_ = rate_;
    reference_set_at_ = ack.now;
    stage_ = multiplies ? 0 : stage_ + 1;
  }

 private:
  /// Averages in the load of the busiest hop. Returns false if no hop has been seen twice.
  bool measure(const InbandTelemetry& telemetry) {
    double busiest = -1;
    Time interval{};
    for (std::size_t index = 0; index < std::min(telemetry.count, previous_.count); ++index) {
      const InbandTelemetry::Hop& hop = telemetry.hops.at(index);
      const InbandTelemetry::Hop& before = previous_.hops.at(index);
      if (hop.port != before.port || hop.time <= before.time) continue;
      const double sending = static_cast<double>(hop.sent - before.sent) / to_seconds(hop.time - before.time);
      const double draining = static_cast<double>(std::min(hop.queued, before.queued)) / to_seconds(period_);
      const double load = 8 * (sending + draining) / hop.rate.bps;
      if (load <= busiest) continue;
      busiest = load;
      interval = std::min(hop.time - before.time, period_);
    }
    load_ += (busiest - load_) * to_seconds(interval) / to_seconds(period_);
    return busiest >= 0;
  }

  const HpccSettings& settings_;
  Time period_;
  Rate line_rate_;
  Rate reference_;
  Time reference_set_at_{};
  double load_ = 1;
  int stage_ = 0;
  InbandTelemetry previous_{};
};

class Hpcc : public CongestionControl {
 public:
  Settings declare() override {
    return {
        setting::fraction("eta", settings_.eta, "The link load to aim for.").at_least(0.01),
        setting::count("max_stage", settings_.max_stage, "Additive increases before a multiplicative one."),
        setting::rate("rate_ai", settings_.rate_ai, "The additive step.").otherwise("1/2000 of the line rate"),
        setting::rate("min_rate", settings_.min_rate, "The rate never falls below this."),
        setting::time("base_round_trip", settings_.base_round_trip, "The window is the rate times this.")
            .within(1ns, 10s)
            .otherwise("the longest route's"),
        setting::size("header", settings_.header, "What the telemetry adds to each packet and ACK.").within(1, 1024),
    };
  }

  void resolve(const PathFacts& longest, const Framing& framing) override {
    default_to(settings_.rate_ai, longest.line_rate * (1.0 / 2000));
    default_to(settings_.base_round_trip,
               longest.round_trip(framing.full() + settings_.header, framing.ack + settings_.header));
  }

  std::unique_ptr<Controller> start(const PathFacts& path, const Framing& /*framing*/) const override {
    return std::make_unique<HpccController>(settings_, path.line_rate);
  }

  Marking marking(Time /*round_trip*/) const override { return hpcc_marking; }
  Bytes telemetry_size() const override { return settings_.header; }

 private:
  HpccSettings settings_;
};

}  // namespace

std::shared_ptr<CongestionControl> make_hpcc() { return std::make_shared<Hpcc>(); }

}  // namespace fabricsim
