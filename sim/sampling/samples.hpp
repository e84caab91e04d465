#pragma once

#include <map>

#include "core/random.hpp"

namespace fabricsim {

/// The paces of the played segments of one kind. A pace is the seconds that the whole collective would take at that
/// segment's speed. Each plan has its own, since its own links collide.
class Samples {
 public:
  using PlanId = std::uint32_t;

  /// A timeout that may be too rare for the samples to hold one.
  struct Timeout {
    double chance = 0;  ///< In one segment, at most.
    double pace = 0;    ///< What it would add.
  };

  void add(PlanId plan, double pace, const Timeout& timeout);

  std::size_t size() const { return all_.size(); }
  std::size_t size(PlanId plan) const;
  double mean() const { return sum_ / static_cast<double>(size()); }
  double median() const;
  bool meets_loss() const { return timeout_sum_.chance > 0; }
  /// Whether independent timeouts, and not congestion, make most of the spread.
  bool is_lossy() const;
  /// Of one plan's paces about their mean, with what a timeout that was not seen might add.
  double variance() const;

  /// The pace of a plan's skipped segment number `turn`.
  double draw(PlanId plan, std::size_t turn, Random& random) const;

  // How far the mean of what is drawn may be from the true mean, as a standard deviation.
  double common_error() const;
  double own_error(PlanId plan) const;
  /// The rate of timeouts that could have gone unseen.
  Timeout unseen_timeout() const;

 private:
  struct Own {
    std::vector<double> paces;
    double mean = 0;
  };

  double seen_variance() const;
  double own_weight(const Own& own) const;

  std::map<PlanId, Own> by_plan_;
  std::vector<double> all_;
  double sum_ = 0;
  double squares_ = 0;         ///< Of the deviations from the mean of all.
  double squares_within_ = 0;  ///< And from each plan's own.
  Timeout timeout_sum_;
};

}  // namespace fabricsim
