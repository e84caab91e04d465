#pragma once

#include "cli/bandwidth_curve.hpp"
#include "cli/nccl_test/simulation.hpp"

namespace fabricsim {

/// How well a simulation's times agree with a log's.
struct CurveFit {
  /// The logarithm of the chance of the log's times, if the simulation is right. Only differences mean anything.
  double log_likelihood = 0;
  bool reproduces = false;
  double error = 0;    ///< The mean over the sizes, as a share.
  double scatter = 0;  ///< The same between its own seeds, if each size is a draw of its own.

  /// The greater is the better fit.
  std::pair<bool, double> merit() const { return {reproduces, log_likelihood}; }
};

/// Each seed gives a curve of its own, as when connections keep their hashes from size to size. `log` has at least the
/// sizes of `timings`.
CurveFit fit_each_seed(const BandwidthCurve& log, const Timings& timings);
/// The seeds give each size a mean and a scatter, as under random loss.
CurveFit fit_with_scatter(const BandwidthCurve& log, const Timings& timings);

/// Whether the simulation is the slower, with each size weighted as in a fit.
bool is_slower_than(const BandwidthCurve& log, const Timings& timings);

}  // namespace fabricsim
