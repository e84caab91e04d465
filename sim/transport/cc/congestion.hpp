#pragma once

#include <limits>

#include "core/settings.hpp"
#include "transport/packet.hpp"
#include "transport/path.hpp"

namespace fabricsim {

/// What one ACK told the sender. Sizes are on the wire.
struct AckReport {
  Time now;
  Time round_trip;
  Bytes acknowledged;
  Bytes in_flight;  ///< After this ACK.
  bool marked;
  const InbandTelemetry* telemetry;
};

struct LossReport {
  enum class Cause : std::uint8_t { gap, trimmed, timeout };
  Time now;
  Cause cause;
  Time sent_at;
  Bytes lost;
  Bytes in_flight;
};

/// One QP's congestion controller. It reacts to events by moving `rate_`, `window_` or both; this base moves neither.
class Controller {
 public:
  explicit Controller(Rate line_rate) : rate_(line_rate) {}
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  virtual ~Controller() = default;

  Rate rate() const { return rate_; }
  Bytes window() const { return window_; }
  Time next_tick() const { return next_tick_; }

  /// Ticks are processed lazily, before the next event, so an idle QP costs nothing.
  void catch_up(Time now) {
    while (next_tick_ <= now) on_tick(next_tick_);
  }

  virtual void on_sent(Bytes /*size*/) {}
  virtual void on_ack(const AckReport& /*ack*/) {}
  virtual void on_cnp(Time /*now*/) {}
  /// The NIC asks for this share of the rate to be given up.
  virtual void on_loss_cnp(Time /*now*/, double /*cut*/) {}
  virtual void on_loss(const LossReport& /*loss*/) {}
  /// Sampled fidelity has skipped traffic of this length, which is not to count as idle time.
  virtual void postpone(Time /*length*/) {}

 protected:
  /// Must move `next_tick_` on.
  virtual void on_tick(Time /*now*/) {}

  Rate rate_;
  Bytes window_ = std::numeric_limits<Bytes>::max();
  Time next_tick_ = never;
};

/// The settings of one kind of congestion control. It must outlive the controllers that it starts.
class CongestionControl : public Kinded {
 public:
  /// Fills in the defaults that depend on the fabric's longest route.
  virtual void resolve(const PathFacts& /*longest*/, const Framing& /*framing*/) {}
  virtual std::unique_ptr<Controller> start(const PathFacts& path, const Framing& framing) const = 0;

  /// The ECN thresholds that suit it.
  virtual Marking marking(Time round_trip) const { return Marking::for_windows(round_trip); }
  /// Whether it steers by ACKs or keeps a window. Go-back-N then has every packet acknowledged by default.
  virtual bool is_clocked_by_acks() const { return true; }
  /// If set, the receiver answers marks with CNPs, at most one in this interval.
  virtual std::optional<Time> cnp_interval() const { return std::nullopt; }
  /// If not 0, packets grow by this much and switches write InbandTelemetry into them.
  virtual Bytes telemetry_size() const { return 0; }
};

/// 400 kB, 1600 kB and 0.2 at 100 Gb/s: the HPCC simulator's preset for DCQCN.
inline constexpr Marking hpcc_marking{32us, 128us, 0.2};

const Kinds<CongestionControl>& congestion_controls();

}  // namespace fabricsim
