#include "cli/nccl_test/investigation.hpp"

#include <fmt/core.h>

#include "cli/nccl_test/curve_fit.hpp"
#include "cli/nccl_test/margins.hpp"
#include "cli/nccl_test/suspects.hpp"
#include "core/text.hpp"
#include "study/process.hpp"

namespace fabricsim {
namespace {

struct TestedHypothesis {
  Hypothesis hypothesis;
  CurveFit fit;
  std::string confirmation{};
  std::set<std::string> other_forms{};  ///< Of the same cause, that reproduce the curve too.
};

class Investigation {
 public:
  Investigation(const TestSimulation& simulation, const BandwidthCurve& log, const Timings& healthy)
      : simulation_(simulation), log_(log), is_hashed_(healthy.begin()->second.by_seed.size() > 1) {
    choose_sizes(healthy.at(log.points.back().size).cpu_seconds);
  }

  /// Nothing if none of its hypotheses can be built on this cluster.
  std::optional<TestedHypothesis> best_of(const Suspect& suspect) const {
    std::optional<TestedHypothesis> best;
    std::set<std::string> fitting;
    for (const Hypothesis& hypothesis : suspect.hypotheses) {
      try {
        const TestedHypothesis one =
            hypothesis.chance == Hypothesis::Chance::loss ? test_loss(hypothesis) : test(hypothesis);
        if (!best || one.fit.merit() > best->fit.merit()) best = one;
        if (one.fit.reproduces) fitting.insert(one.hypothesis.description);
      } catch (const LocatedError& /*refusal*/) {
        continue;
      } catch (const InputError& /*refusal*/) {
        continue;
      }
    }
    if (!best) return std::nullopt;
    fitting.erase(best->hypothesis.description);
    return TestedHypothesis{best->hypothesis, best->fit, suspect.confirmation, fitting};
  }

 private:
  /// The largest, the one that is furthest short, and as many others as a minute allows.
  void choose_sizes(double seconds_for_largest) {
    constexpr double usual_curves = 30;
    const auto most = static_cast<std::size_t>(std::clamp(60 / usual_curves / seconds_for_largest, 2.0, 7.0));
    for (const BandwidthCurve::Point& point : log_.points | std::views::reverse) {
      const bool is_apart = sizes_.empty() || point.size * (most > 3 ? 3 : 15) <= *sizes_.begin();
      if (sizes_.size() < most && is_apart) sizes_.insert(point.size);
    }
    const auto shortfall = [](const BandwidthCurve::Point& point) {
      return std::pair(point.is_flagged, least_healthy_share(point.size) * point.measured_us / point.simulated_us);
    };
    sizes_.insert(std::ranges::max(log_.points, {}, shortfall).size);
    seeds_ = most > 3 ? 6 : 2;
  }

  Timings simulate(const Hypothesis& hypothesis, const std::set<Bytes>& sizes, int seeds) const {
    std::vector<std::string> changes = hypothesis.changes;
    changes.push_back(fmt::format("repeats={}", seeds));
    return simulation_.try_out(sizes, changes);
  }

  /// The smaller sizes are left out if the largest is already far off.
  TestedHypothesis test(const Hypothesis& hypothesis) const {
    constexpr double far = 0.75;
    const int seeds = is_hashed_ || hypothesis.chance == Hypothesis::Chance::hashing ? seeds_ : 1;
    const BandwidthCurve::Point& largest = log_.points.back();
    Timings timings = simulate(hypothesis, {largest.size}, seeds);
    const Timing& timing = timings.at(largest.size);
    const double share = std::min(largest.measured_us / timing.fastest(), timing.slowest() / largest.measured_us);
    if (share < far * least_healthy_share(largest.size)) return {hypothesis, {}};
    if (sizes_.size() > 1) timings.merge(simulate(hypothesis, {sizes_.begin(), std::prev(sizes_.end())}, seeds));
    return {hypothesis, fit_each_seed(log_, timings)};
  }

  /// Finds the rate by bisection. Beforehand, any of those that it could have ended at was as likely.
  TestedHypothesis test_loss(const Hypothesis& hypothesis) const {
    constexpr int halvings = 5;
    double low = 1e-6;
    double high = 0.03;
    for (int step = 0; step < halvings; ++step) {
      const double middle = std::sqrt(low * high);
      (is_slower_than(log_, simulate(hypothesis.with_loss_rate(middle), sizes_, 1)) ? high : low) = middle;
    }
    const Hypothesis whole = hypothesis.with_loss_rate(std::sqrt(low * high));
    CurveFit fit = fit_with_scatter(log_, simulate(whole, sizes_, seeds_));
    fit.log_likelihood -= std::log(1 << halvings);
    return {whole, fit};
  }

  const TestSimulation& simulation_;
  const BandwidthCurve& log_;
  bool is_hashed_;  ///< Even without a fault.
  std::set<Bytes> sizes_;
  int seeds_ = 1;
};

void print_hypothesis(std::size_t rank, const TestedHypothesis& tested) {
  std::string options;
  for (const std::string& change : tested.hypothesis.changes) options += " --set " + for_shell(change);
  const std::string scatter = fmt::format(", where its own runs scatter by {:.0f}%", 100 * tested.fit.scatter);
  fmt::print("#  {}. {} (mean error {:.0f}%{})\n#     To confirm: {}\n#     To simulate:{}\n", rank,
             tested.hypothesis.description, 100 * tested.fit.error, tested.fit.scatter > 0 ? scatter : "",
             tested.confirmation, options);
  for (const std::string& form : tested.other_forms) fmt::print("#     Also fits: {}\n", form);
}

}  // namespace

void print_suspects(const TestSimulation& simulation, const BandwidthCurve& log, const Timings& healthy) {
  std::ignore = std::fflush(stdout);
  fmt::print(stderr, "looking for the cause, which can take minutes; --no-suspects skips this\n");
  const Investigation investigation(simulation, log, healthy);
  std::vector<TestedHypothesis> fitting;
  std::vector<std::string> cleared;
  std::vector<std::string> untried;
  for (const Suspect& suspect : usual_suspects(simulation, healthy)) {
    fmt::print(stderr, "trying {}\n", suspect.name);
    const std::optional<TestedHypothesis> best = investigation.best_of(suspect);
    if (best && best->fit.reproduces) {
      fitting.push_back(*best);
    } else {
      (best ? cleared : untried).push_back(suspect.name);
    }
  }
  std::ranges::stable_sort(fitting, std::greater{}, [](const TestedHypothesis& one) { return one.fit.merit(); });
  fmt::print(
      "#\n# {}\n",
      fitting.empty()
          ? "None of the usual suspects reproduces this curve alone; check what the verdict assumes."
          : "These reproduce the curve, best first. Several causes can give one curve, so confirm before acting.");
  for (std::size_t index = 0; index < fitting.size(); ++index) print_hypothesis(index + 1, fitting[index]);
  if (!cleared.empty()) fmt::print("# Tried, without a fit: {}.\n", join(cleared, ", "));
  if (!untried.empty()) fmt::print("# Could not be tried on this cluster: {}.\n", join(untried, ", "));
}

}  // namespace fabricsim
