#pragma once

#include <utility>

#include "sampling/samples.hpp"
#include "sampling/thresholds.hpp"

namespace fabricsim {

/// A short segment ends with the slowest of perhaps thousands of connections. When congestion control has cut one too
/// far, the rest of the ring runs on and that one catches up, so the segment says little of the pace. Such segments are
/// set aside, unless they add up to so long that they must be how the plan is.
class Stragglers {
 public:
  /// Takes the pace of a played segment of this `length`, and returns those that now count as samples.
  std::vector<double> admit(double pace, Time length, const Samples& earlier) {
    is_in_doubt_ =
        length_ < threshold::settling_time && earlier.size() > 0 && pace > threshold::straggling * earlier.median();
    if (!is_in_doubt_) return {pace};
    paces_.push_back(pace);
    length_ += length;
    is_in_doubt_ = length_ < threshold::settling_time;
    return is_in_doubt_ ? std::vector<double>{} : std::exchange(paces_, {});
  }

  /// A timeout has hidden whether the plan caught up.
  void drop_doubt() { is_in_doubt_ = false; }
  /// Whether the latest was set aside, so that only another can tell.
  bool is_in_doubt() const { return is_in_doubt_; }

 private:
  std::vector<double> paces_;
  Time length_{};
  bool is_in_doubt_ = false;
};

}  // namespace fabricsim
