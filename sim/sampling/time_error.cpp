#include "sampling/time_error.hpp"

#include <numbers>

#include "core/errors.hpp"
#include "sampling/thresholds.hpp"

namespace fabricsim {
namespace {

/// Box and Muller's.
double standard_normal(Random& random) {
  const double radius = std::sqrt(random.exponential(2));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

bool meets_loss(const Sampler::Outcome& outcome) {
  return outcome.kind != nullptr && outcome.kind->samples.meets_loss();
}

/// One set of times that the run's collectives might have had.
class Redraw {
 public:
  /// `samples_under_loss` counts those of all the job's kinds.
  Redraw(Random random, double route_luck, double samples_under_loss)
      : random_(random),
        routes_(std::exp(route_luck * standard_normal(random_))),
        samples_under_loss_(samples_under_loss) {}

  double operator()(const Sampler::Series& series, std::size_t number) {
    return (on_same_routes(series, number) + stalled(series, number)) * (series.uses_network() ? routes_ : 1);
  }

 private:
  /// For timeouts that were counted apart. All the segments of one run share a draw.
  double stalled(const Sampler::Series& series, std::size_t number) {
    const Sampler::Kind* const kind = series.outcomes[number].stalls_from;
    if (kind == nullptr) return 0;
    const auto [share, is_new] = timeout_shares_.try_emplace(kind);
    if (is_new) share->second = kind->timeouts.draw_share(random_);
    auto& [run, in_series] = stalls_[series.id];
    const std::pair present(kind, number / series.segments.size());
    if (std::exchange(run, present) != present) {
      in_series = kind->uses.at(series.id).stalls.value().draw_in_series(share->second, random_);
    }
    return series.segments.work(number % series.segments.size()) * series.timer * in_series;
  }

  /// What was played is certain, but for the luck of its losses.
  double on_same_routes(const Sampler::Series& series, std::size_t number) {
    const Sampler::Outcome& outcome = series.outcomes[number];
    if (outcome.kind == nullptr || (outcome.was_played && !outcome.kind->samples.is_lossy())) return outcome.seconds;
    const Samples& samples = outcome.kind->samples;
    const double work = series.segments.work(number % series.segments.size());
    const auto [common, is_new] = kinds_.try_emplace(&samples);
    if (is_new) common->second = standard_normal(random_) * samples.common_error();
    const Samples::Timeout unseen = samples.unseen_timeout();
    const double chance = timeouts_ * std::min(unseen.chance, 1 / (samples_under_loss_ + 1));
    const double stall = random_.chance(chance) ? unseen.pace : 0;
    if (outcome.was_played) return work * (samples.draw(series.id, random_.bits(), random_) + stall);

    const auto [own, is_new_plan] = plans_.try_emplace({&samples, series.id});
    if (is_new_plan) own->second = standard_normal(random_) * samples.own_error(series.id);
    const double pace = samples.is_lossy() ? samples.draw(series.id, random_.bits(), random_)
                                           : (outcome.seconds - outcome.stalled) / work;
    const double unseen_error = !outcome.is_rough    ? threshold::unseen_error
                                : samples.is_lossy() ? threshold::rough_lossy_error
                                                     : threshold::rough_error;
    return work * (pace * std::exp((common->second + own->second) / samples.mean() + unseen_error * unseen_) + stall);
  }

  Random random_;
  double routes_;
  double samples_under_loss_;
  double timeouts_ = random_.exponential(1);  ///< As a multiple of the likeliest rate of those unseen.
  double unseen_ = standard_normal(random_);
  std::map<const Sampler::Kind*, double> timeout_shares_;
  std::map<Samples::PlanId, std::pair<std::pair<const Sampler::Kind*, std::size_t>, int>>
      stalls_;  ///< Of the present run.
  std::map<const Samples*, double> kinds_;
  std::map<std::pair<const Samples*, Samples::PlanId>, double> plans_;
};

/// A network in which each collective takes a given time, from when its last rank joins.
class Replay : public Network {
 public:
  using SegmentSeconds = std::function<double(const Sampler::Series&, std::size_t)>;

  Replay(const Sampler& sampler, Time start, const ComputeTime& compute, SegmentSeconds seconds)
      : sampler_(sampler), compute_(compute), seconds_(std::move(seconds)), now_(start), next_(sampler.all().size()) {}

  double seconds_for(Traffic& traffic) {
    const Time start = now_;
    traffic.start(*this);
    while (!has_finished_) {
      ensure(!timers_.empty(), "a job stalled when it was run again for its error");
      const auto timer = timers_.extract(timers_.begin());
      now_ = timer.key();
      timer.mapped()();
    }
    return to_seconds(now_ - start);
  }

  ConnectionId connect(Connection /*connection*/) override { return 0; }
  void send(ConnectionId /*connection*/, Bytes /*size*/) override {
    ensure(false, "a job with collectives also sent a plain message");
  }
  void connect_peers(const PeerConnections& /*peers*/) override {}
  std::shared_ptr<Operation> begin(const Plan& plan, Operation::OnDone on_done) override {
    return std::make_shared<Timed>(*this, plan, std::move(on_done));
  }
  Time compute(std::span<const GpuId> gpus, Time start, Time work) override { return compute_(gpus, start, work); }
  Time now() const override { return now_; }
  void after(Time delay, std::function<void()> action) override {
    timers_.emplace(now_ + std::min(delay, never - now_), std::move(action));
  }
  void finish() override { has_finished_ = true; }

 private:
  class Timed : public Operation {
   public:
    Timed(Replay& replay, const Plan& plan, OnDone on_done)
        : replay_(replay), plan_(plan), on_done_(std::move(on_done)) {}

    void join(Rank /*rank*/) override {
      if (++joined_ < plan_.ranks) return;
      replay_.after(replay_.next_length(plan_), [ranks = plan_.ranks, on_done = on_done_] {
        for (Rank rank = 0; rank < ranks; ++rank) on_done(rank);
      });
    }

   private:
    Replay& replay_;
    const Plan& plan_;
    OnDone on_done_;
    Rank joined_ = 0;
  };

  /// With other times, a collective that has NVLink to itself may be run more often or less, so its outcomes wrap.
  Time next_length(const Plan& plan) {
    if (plan.phases.empty()) return {};
    const Sampler::Series& series = sampler_.series_of(plan);
    double seconds = 0;
    for (std::size_t segment = 0; segment < series.segments.size(); ++segment) {
      seconds += seconds_(series, next_[series.id]++ % series.outcomes.size());
    }
    return from_seconds(seconds);
  }

  const Sampler& sampler_;
  const ComputeTime& compute_;
  SegmentSeconds seconds_;
  Time now_;
  std::vector<std::size_t> next_;  ///< By plan, among its outcomes.
  std::multimap<Time, std::function<void()>> timers_;
  bool has_finished_ = false;
};

}  // namespace

double estimate_time_error(const Sampler& sampler, std::size_t job, Traffic& traffic, Time start,
                           const ComputeTime& compute, bool has_hashed_routes, Random random) {
  bool has_skipped = false;
  bool has_loss = false;
  double under_loss = 0;
  for (const Sampler::Series& series : sampler.all()) {
    if (series.job != job) continue;
    for (const Sampler::Outcome& outcome : series.outcomes) {
      has_skipped = has_skipped || !outcome.was_played;
      has_loss = has_loss || meets_loss(outcome) || outcome.stalls_from != nullptr;
      if (outcome.was_played && meets_loss(outcome)) ++under_loss;
    }
  }
  if (!has_skipped && under_loss == 0) return 0;

  const auto as_run = [](const Sampler::Series& series, std::size_t number) { return series.outcomes[number].seconds; };
  const double reference = Replay(sampler, start, compute, as_run).seconds_for(traffic);
  double squares = 0;
  for (int replay = 0; replay < threshold::replays; ++replay) {
    const Redraw redraw(random.stream("replay", replay), has_loss && has_hashed_routes ? threshold::route_luck : 0,
                        under_loss);
    const double seconds = Replay(sampler, start, compute, redraw).seconds_for(traffic);
    squares += std::pow(seconds / reference - 1, 2);
  }
  return 2 * std::sqrt(squares / threshold::replays);
}

}  // namespace fabricsim
