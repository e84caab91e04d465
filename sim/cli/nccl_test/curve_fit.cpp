// A hypothesis that can give many curves gives each less often, so its likelihood charges it for that freedom.

#include "cli/nccl_test/curve_fit.hpp"

#include <algorithm>
#include <cmath>

#include "cli/nccl_test/margins.hpp"

namespace fabricsim {
namespace {

/// One size's difference between the simulation and the log. All are natural logarithms of ratios of times.
struct Residual {
  double value;
  double margin;   ///< What the model may be off by.
  double scatter;  ///< The standard deviation of one run.
  bool is_short;
};
using Residuals = std::vector<Residual>;

/// Of these seeds' geometric mean.
Residuals residuals_of(const BandwidthCurve& log, const Timings& timings, std::size_t first, std::size_t seeds) {
  Residuals all;
  for (const BandwidthCurve::Point& point : log.points) {
    if (!timings.contains(point.size)) continue;
    double sum = 0;
    double squares = 0;
    for (std::size_t seed = first; seed < first + seeds; ++seed) {
      // A run that failed stands for one that is far too slow.
      const double value = std::log(std::min(1e6, timings.at(point.size).by_seed.at(seed) / point.measured_us));
      sum += value;
      squares += value * value;
    }
    const auto count = static_cast<double>(seeds);
    const double variance = seeds > 1 ? std::max(0.0, squares - sum * sum / count) / (count - 1) : 0;
    all.push_back({sum / count, -std::log(least_healthy_share(point.size)), std::sqrt(variance), point.is_flagged});
  }
  return all;
}

double log_of_mean(const std::vector<double>& logarithms) {
  const double greatest = std::ranges::max(logarithms);
  double sum = 0;
  for (const double one : logarithms) sum += std::exp(one - greatest);
  return greatest + std::log(sum / static_cast<double>(logarithms.size()));
}

/// How far off the model is for this cluster is not known, so it is a mean over errors from the whole margin down to a
/// log's repeatability. They follow Student's t with 3 degrees of freedom, so that one stray size cannot decide.
double log_likelihood_of(const Residuals& residuals) {
  std::vector<double> by_scale;
  for (const double scale : {1.0, 0.5, 0.25, 0.125, 0.0625}) {
    double& sum = by_scale.emplace_back();
    for (const Residual& one : residuals) {
      const double width = std::hypot(scale * one.margin, one.scatter);
      sum -= std::log(width) + 2 * std::log1p(std::pow(one.value / width, 2) / 3);
    }
  }
  return log_of_mean(by_scale);
}

/// Whether the root mean square is within the margins, widened by the scatter.
bool is_within_margins(const Residuals& residuals) {
  double squares = 0;
  for (const Residual& one : residuals) squares += std::pow(one.value / (one.margin + one.scatter), 2);
  return squares <= static_cast<double>(residuals.size());
}

CurveFit fit_of(const Residuals& residuals) {
  // Or a cause that does nothing would pass, on the strength of the sizes that are healthy.
  Residuals at_short_sizes;
  std::ranges::copy_if(residuals, std::back_inserter(at_short_sizes), &Residual::is_short);
  CurveFit fit{log_likelihood_of(residuals), is_within_margins(residuals) && is_within_margins(at_short_sizes)};
  for (const Residual& one : residuals) {
    fit.error += std::abs(std::expm1(one.value)) / static_cast<double>(residuals.size());
    fit.scatter += std::expm1(one.scatter) / static_cast<double>(residuals.size());
  }
  return fit;
}

std::size_t seeds_in(const Timings& timings) { return timings.begin()->second.by_seed.size(); }

}  // namespace

CurveFit fit_each_seed(const BandwidthCurve& log, const Timings& timings) {
  std::vector<CurveFit> fits;
  std::vector<double> likelihoods;
  for (std::size_t seed = 0; seed < seeds_in(timings); ++seed) {
    fits.push_back(fit_of(residuals_of(log, timings, seed, 1)));
    likelihoods.push_back(fits.back().log_likelihood);
  }
  CurveFit best = std::ranges::max(fits, {}, &CurveFit::merit);
  best.log_likelihood = log_of_mean(likelihoods);
  return best;
}

CurveFit fit_with_scatter(const BandwidthCurve& log, const Timings& timings) {
  return fit_of(residuals_of(log, timings, 0, seeds_in(timings)));
}

bool is_slower_than(const BandwidthCurve& log, const Timings& timings) {
  double sum = 0;
  for (const Residual& one : residuals_of(log, timings, 0, seeds_in(timings))) {
    sum += one.value / (one.margin * one.margin);
  }
  return sum > 0;
}

}  // namespace fabricsim
