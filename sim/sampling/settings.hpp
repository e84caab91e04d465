#pragma once

#include "core/settings.hpp"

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
            .otherwise("all of a run of up to 80 million packets, and down to 1/128 of a larger one"),
    };
  }

  bool operator==(const SamplingSettings&) const = default;
  /// Of a run whose collectives have so many packets.
  double played_share(double packets) const;
};

}  // namespace fabricsim
