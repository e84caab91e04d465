#pragma once

#include "core/units.hpp"

namespace fabricsim {

/// Adds up the simulated time during which a condition is true.
class Stopwatch {
 public:
  void set(Time now, bool holds) {
    if (holds == (since_ != never)) return;
    total_ = read(now);
    since_ = holds ? now : never;
  }
  Time read(Time now) const { return now > since_ ? total_ + (now - since_) : total_; }

 private:
  Time total_{};
  Time since_ = never;
};

}  // namespace fabricsim
