#pragma once

#include <vector>

#include "core/random.hpp"
#include "core/ring.hpp"
#include "core/units.hpp"

namespace fabricsim {

enum class Spraying : std::uint8_t { none, oblivious, reps, mixed };

enum class PathSignal : std::uint8_t { clear, marked, trimmed, timed_out };

/// Chooses each packet's entropy value, and so its route, from what earlier packets met.
class Sprayer {
 public:
  /// `entropies` is a power of two, and `timeout` the transport's.
  Sprayer(Spraying style, std::uint32_t entropies, Random random, Time timeout = 1ms);

  std::uint16_t next(Time now);
  void report(Time now, std::uint16_t entropy, PathSignal signal);
  void prefetch(std::uint16_t entropy) const {
    recycled_.prefetch_ends();
    if (!penalties_.empty()) prefetch_object(&penalties_[entropy % penalties_.size()], 1);
  }

 private:
  /// What timeouts have shown of one entropy's route.
  struct Health {
    int timeouts_in_a_row = 0;
    Time retired_until{};
  };

  std::uint16_t next_in_round();
  std::uint16_t next_without_penalty(Time now);
  void update_health(Time now, std::uint16_t entropy, PathSignal signal);
  std::uint16_t next_reps(Time now);

  Spraying style_;
  std::uint32_t entropies_;
  std::uint32_t visited_ = 0;
  std::uint32_t shuffle_ = 0;
  Random random_;
  Ring<std::uint16_t> recycled_;  ///< Entropies that came back unmarked and have not been reused.
  std::vector<std::uint8_t> penalties_;
  Ring<std::uint16_t> proven_;  ///< REPS's last few good entropies, reused or not.
  Time frozen_until_{};
  int draws_owed_ = 0;
  Time timeout_;
  std::vector<Health> health_;  ///< By entropy; empty until the first timeout.
};

}  // namespace fabricsim
