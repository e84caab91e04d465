#pragma once

#include "core/units.hpp"

namespace fabricsim {

/// The smoothed round trip and its mean deviation, as in RFC 6298.
class RoundTrip {
 public:
  bool measured() const { return smoothed_ > Time::zero(); }
  Time smoothed() const { return smoothed_; }
  Time deviation() const { return deviation_; }
  /// A time by which an ACK is overdue.
  Time overdue() const { return smoothed_ + 4 * deviation_; }

  void add(Time sample, double gain, double deviation_gain) {
    if (!measured()) {
      smoothed_ = sample;
      deviation_ = sample / 2;
      return;
    }
    deviation_ += part(std::chrono::abs(sample - smoothed_) - deviation_, deviation_gain);
    smoothed_ += part(sample - smoothed_, gain);
  }

 private:
  static Time part(Time whole, double share) {
    return Time{static_cast<std::int64_t>(static_cast<double>(whole.count()) * share)};
  }

  Time smoothed_{};
  Time deviation_{};
};

}  // namespace fabricsim
