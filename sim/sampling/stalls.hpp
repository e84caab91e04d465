#pragma once

#include "core/random.hpp"
#include "workload/nccl/plan.hpp"

namespace fabricsim {

/// The timeouts in short segments, against the most that their chance of loss allows.
class TimeoutCount {
 public:
  /// Only a segment's first timeout shows, which on average comes halfway through.
  void add(double chance, bool has_timed_out) {
    seen_ += has_timed_out ? 1 : 0;
    chances_ += has_timed_out ? chance / 2 : chance;
  }

  /// The share of that chance which comes true.
  double share() const { return seen_ == 0 ? 0 : std::min(1.0, seen_ / chances_); }
  /// One that the count makes equally likely, from a gamma distribution. Where none was seen, one might have been.
  double draw_share(Random& random) const;

 private:
  int seen_ = 0;
  double chances_ = 0;
};

/// Where timeouts can stall one run of a plan, and how they add up. A stall spreads by one rank in each step, so in a
/// large ring most of them overlap. A short segment is too brief to show that.
class Stalls {
 public:
  /// `chance_of` gives the most that a connection's chance of a timeout can be, for each slice.
  Stalls(const Plan& plan, const std::function<double(PeerConnectionId)>& chance_of);

  /// The most timeouts that wait for each other, if this `share` of those chances comes true.
  int draw_in_series(double share, Random& random) const;

 private:
  /// The hops of one pipeline that can time out.
  struct Risk {
    const Pipeline* pipeline;
    std::vector<std::uint32_t> senders{};
    std::vector<double> chances{};  ///< Running totals.

    int draw_in_series(double share, Random& random) const;
    double slices_to_reach(std::uint32_t from, std::uint32_t to) const;
  };

  std::vector<std::vector<Risk>> phases_;
};

}  // namespace fabricsim
