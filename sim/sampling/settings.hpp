#pragma once

#include "core/settings.hpp"
#include "sampling/thresholds.hpp"

namespace fabricsim {

struct SamplingSettings {
  double precision = 0.025;
  std::optional<double> share;

  Settings declare() {
    return {
        setting::fraction(
            "precision", precision,
            "Collectives are played until their mean time is known this well, or half as well under loss.")
            .within(1e-4, 1.0),
        setting::fraction("share", share, "But no more than this share of each, except to see it under new faults.")
            .within(1e-4, 1.0)
            .otherwise("all of a run of up to 120 million packets, and down to 1/64 of a larger one"),
    };
  }

  double played_share(double packets) const {
    return share.value_or(
        std::clamp(threshold::packets_always_affordable / std::max(packets, 1.0), threshold::least_played_share, 1.0));
  }
};

}  // namespace fabricsim
