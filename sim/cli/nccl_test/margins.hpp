#pragma once

#include <bit>

#include "cli/bandwidth_curve.hpp"

namespace fabricsim {

/// The power of two that nccl-tests has rounded down to this, for the ranks to share; otherwise the size itself.
inline Bytes nominal_size(Bytes size) {
  const auto power = static_cast<Bytes>(std::bit_ceil(static_cast<std::uint64_t>(size)));
  return power - size <= power / 1000 ? power : size;
}

inline bool is_bandwidth_bound(Bytes size) { return nominal_size(size) >= BandwidthCurve::large; }

/// The least share of the simulated speed that the model's own error can explain.
inline double least_healthy_share(Bytes size) { return is_bandwidth_bound(size) ? 0.9 : 0.6; }

}  // namespace fabricsim
