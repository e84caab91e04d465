// DCQCN's reaction point (Zhu et al., SIGCOMM 2015), and the variant that NVIDIA's NICs run.

#include "transport/cc/congestion.hpp"

namespace fabricsim {
namespace {

enum class Reaction : std::uint8_t { immediate, periodic };

struct DcqcnSettings {
  Reaction reaction;
  Time cnp_interval;
  Time cut_interval;
  double g;
  Time alpha_timer;
  double initial_alpha;
  Time increase_timer;
  Bytes byte_counter;
  int fast_recovery_steps;
  std::optional<Rate> rate_ai;
  std::optional<Rate> rate_hai;
  std::optional<Rate> min_rate;
  bool clamp_target;
};

// The paper states neither Rhai nor a least rate: the first is from its authors' simulator, the second NVIDIA's.
constexpr DcqcnSettings paper_preset{.reaction = Reaction::immediate,
                                     .cnp_interval = 50us,
                                     .cut_interval = 0us,
                                     .g = 1.0 / 256,
                                     .alpha_timer = 55us,
                                     .initial_alpha = 1,
                                     .increase_timer = 55us,
                                     .byte_counter = 10'000'000,
                                     .fast_recovery_steps = 5,
                                     .rate_ai = mbps(40),
                                     .rate_hai = mbps(200),
                                     .min_rate = mbps(1),
                                     .clamp_target = true};
constexpr DcqcnSettings nvidia_preset{.reaction = Reaction::periodic,
                                      .cnp_interval = 4us,
                                      .cut_interval = 4us,
                                      .g = 5.0 / 1024,
                                      .alpha_timer = 1us,
                                      .initial_alpha = 1023.0 / 1024,
                                      .increase_timer = 300us,
                                      .byte_counter = Bytes{32'767} * 64,
                                      .fast_recovery_steps = 1,
                                      .rate_ai = mbps(5),
                                      .rate_hai = mbps(50),
                                      .min_rate = mbps(1),
                                      .clamp_target = false};
constexpr DcqcnSettings hpcc_preset{.reaction = Reaction::periodic,
                                    .cnp_interval = 0us,
                                    .cut_interval = 4us,
                                    .g = 1.0 / 256,
                                    .alpha_timer = 1us,
                                    .initial_alpha = 1,
                                    .increase_timer = 300us,
                                    .byte_counter = 0,
                                    .fast_recovery_steps = 1,
                                    .rate_ai = {},
                                    .rate_hai = {},
                                    .min_rate = {},
                                    .clamp_target = false};

/// 5 KB, 200 KB and 0.01 at 40 Gb/s.
constexpr Marking paper_marking{1us, 40us, 0.01};

class DcqcnController : public Controller {
 public:
  DcqcnController(const DcqcnSettings& settings, Rate line_rate)
      : Controller(line_rate),
        settings_(settings),
        line_rate_(line_rate),
        target_(line_rate),
        alpha_(settings.initial_alpha) {}

  void on_cnp(Time now) override {
    const bool first = alpha_period_start_ == never;
    if (first) alpha_period_start_ = cut_clock_ = now;
    age_alpha(now);
    if (settings_.reaction == Reaction::periodic) {
      // A CNP only raises flags, which the alpha and cut clocks read at their next tick.
      notified_ = !first;
      const Time period = std::max(settings_.cut_interval, Time{1});
      if (cut_due_ == never) cut_due_ = now + period - (now - cut_clock_) % period;
    } else if (first || now >= cut_clock_ + settings_.cut_interval) {
      cut(now);
      alpha_ += settings_.g * (1 - alpha_);
      alpha_period_start_ = cut_clock_ = now;
    }
    schedule();
  }

  /// A loss says nothing of how congested the path is, so alpha and the target stay, and fast recovery undoes the cut.
  void on_loss_cnp(Time now, double cut) override {
    loss_cut_ = cut;
    loss_cut_due_ = std::min(loss_cut_due_, now + settings_.cut_interval);
    schedule();
  }

  void on_sent(Bytes size) override {
    if (increase_due_ == never || settings_.byte_counter == 0) return;
    bytes_counted_ += size;
    if (bytes_counted_ < settings_.byte_counter) return;
    bytes_counted_ = 0;
    increase();
    ++byte_stage_;
    schedule();
  }

  void postpone(Time length) override {
    for (Time* const clock : {&increase_due_, &cut_due_, &loss_cut_due_, &cut_clock_, &alpha_period_start_}) {
      if (*clock != never) *clock += length;
    }
    schedule();
  }

 private:
  void on_tick(Time now) override {
    if (now == cut_due_) {
      cut_due_ = never;
      age_alpha(now);
      cut(now);
    } else if (now == loss_cut_due_) {
      loss_cut_due_ = never;
      lower_rate(now, loss_cut_);
    } else {
      increase_due_ += settings_.increase_timer;
      increase();
      ++timer_stage_;
    }
    schedule();
  }

  void schedule() { next_tick_ = std::min({cut_due_, loss_cut_due_, increase_due_}); }

  /// Updates alpha for the periods that have ended; only the first of them can have seen a CNP.
  void age_alpha(Time now) {
    const std::int64_t periods = (now - alpha_period_start_) / settings_.alpha_timer;
    if (periods <= 0) return;
    alpha_period_start_ += periods * settings_.alpha_timer;
    alpha_ = (1 - settings_.g) * alpha_ + (notified_ ? settings_.g : 0);
    if (periods > 1) alpha_ *= std::pow(1 - settings_.g, static_cast<double>(periods - 1));
    notified_ = false;
  }

  void cut(Time now) {
    if (settings_.clamp_target || timer_stage_ + byte_stage_ > 0) target_ = rate_;
    lower_rate(now, alpha_ / 2);
  }

  void lower_rate(Time now, double share) {
    rate_ = std::max(std::min(settings_.min_rate.value(), line_rate_), rate_ * (1 - share));
    timer_stage_ = byte_stage_ = bytes_counted_ = 0;
    increase_due_ = now + settings_.increase_timer;
  }

  void increase() {
    const auto [fewer, more] = std::minmax({timer_stage_, settings_.byte_counter == 0 ? timer_stage_ : byte_stage_});
    if (more >= settings_.fast_recovery_steps) {
      const bool hyper = fewer > settings_.fast_recovery_steps;
      target_ = std::min(line_rate_, target_ + (hyper ? settings_.rate_hai : settings_.rate_ai).value());
    }
    rate_ = (rate_ + target_) * 0.5;
    // Halving the gap never closes it, and a recovered QP should need neither timer nor pacer.
    if (line_rate_.bps - rate_.bps < mbps(1).bps) {
      rate_ = target_ = line_rate_;
      increase_due_ = never;
    }
  }

  const DcqcnSettings& settings_;
  Time increase_due_ = never;
  Time cut_due_ = never;
  Time cut_clock_{};
  Time alpha_period_start_ = never;
  Rate line_rate_;
  Rate target_;
  double alpha_;
  Bytes bytes_counted_ = 0;
  std::int64_t timer_stage_ = 0;
  std::int64_t byte_stage_ = 0;
  bool notified_ = false;
  Time loss_cut_due_ = never;
  double loss_cut_ = 0;
};

class Dcqcn : public CongestionControl {
 public:
  Settings declare() override {
    const auto load_preset = [this] {
      settings_ = std::array{paper_preset, nvidia_preset, hpcc_preset}.at(static_cast<std::size_t>(preset_));
    };
    const char* scaled = "scaled to the line rate";
    return {
        setting::word("preset", preset_, {"paper", "nvidia", "hpcc"}, "The defaults of the keys below.")
            .then(load_preset),
        setting::word("reaction", settings_.reaction, {"immediate", "periodic"},
                      "Cut on each CNP, as the paper does, or at the next check, as NICs do."),
        setting::time("cnp_interval", settings_.cnp_interval, "Least time between a receiver's CNPs for one QP.")
            .within(0s, 1s),
        setting::time("cut_interval", settings_.cut_interval, "Least time between cuts.").within(0s, 1s),
        setting::fraction("g", settings_.g, "Gain of the congestion estimate, alpha."),
        setting::time("alpha_timer", settings_.alpha_timer, "Alpha decays after each such period without a CNP.")
            .within(1ns, 1s),
        setting::fraction("initial_alpha", settings_.initial_alpha, "Alpha at the first CNP."),
        setting::time("increase_timer", settings_.increase_timer, "Period of the rate increase.").within(1us, 1s),
        setting::size("byte_counter", settings_.byte_counter,
                      "The rate also rises after so many bytes; 0 turns that off."),
        setting::count("fast_recovery_steps", settings_.fast_recovery_steps,
                       "Increases before the target rate rises too."),
        setting::rate("rate_ai", settings_.rate_ai, "Additive step of the target rate.").otherwise(scaled),
        setting::rate("rate_hai", settings_.rate_hai, "Hyper-increase step of the target rate.").otherwise(scaled),
        setting::rate("min_rate", settings_.min_rate, "No cut goes below this.")
            .otherwise("1Gbps, or 1% of a line rate below 100Gbps"),
        setting::flag("clamp_target", settings_.clamp_target,
                      "Every cut lowers the target rate, and not only the first after an increase."),
    };
  }

  void resolve(const PathFacts& longest, const Framing& /*framing*/) override {
    const double scale = longest.line_rate / gbps(100);
    default_to(settings_.rate_ai, mbps(20 * scale));
    default_to(settings_.rate_hai, mbps(200 * scale));
    default_to(settings_.min_rate, gbps(std::min(1.0, scale)));
  }

  std::unique_ptr<Controller> start(const PathFacts& path, const Framing& /*framing*/) const override {
    // In a probe the rate starts from the whole NIC's, so that a cut costs nothing while it stays above the QP's share.
    return std::make_unique<DcqcnController>(settings_, path.line_rate * path.sharers);
  }

  Marking marking(Time /*round_trip*/) const override {
    return preset_ == Preset::paper ? paper_marking : hpcc_marking;
  }
  bool is_clocked_by_acks() const override { return false; }
  std::optional<Time> cnp_interval() const override { return settings_.cnp_interval; }

 private:
  enum class Preset : std::uint8_t { paper, nvidia, hpcc };
  Preset preset_ = Preset::hpcc;
  DcqcnSettings settings_ = hpcc_preset;
};

}  // namespace

std::shared_ptr<CongestionControl> make_dcqcn() { return std::make_shared<Dcqcn>(); }

}  // namespace fabricsim
