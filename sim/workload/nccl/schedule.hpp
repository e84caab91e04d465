#pragma once

#include <algorithm>

#include "core/units.hpp"

namespace fabricsim {

/// How one channel's share is cut into slices. A ring works in rounds of one chunk per rank; in each step of a round,
/// every rank sends one chunk. A stream is the same with one rank and one step.
class Schedule {
 public:
  static constexpr Bytes alignment = 16;

  static Schedule stream(Bytes share, Bytes slice) { return {1, 1, share, slice, false}; }
  /// The data goes round `laps` times: twice for an all-reduce. With `halved`, a chunk travels as two slices.
  static Schedule ring(std::int64_t ranks, int laps, Bytes share, Bytes chunk, bool halved) {
    return {ranks, laps * (ranks - 1), share, chunk, halved};
  }

  std::int64_t slices() const { return rounds_ * round(); }
  /// The slices in one round.
  std::int64_t round() const { return steps_ * slices_per_step_; }
  /// How much later than its arrival a slice is passed on, counted in slices.
  std::int64_t lag() const { return ranks_ == 1 ? 0 : slices_per_step_; }

  /// How many slices a rank must have received before it can send this one. Within a round it forwards the slice that
  /// came a step earlier; a new round begins when the last has wholly arrived.
  std::int64_t needs(std::int64_t slice) const {
    const std::int64_t into_round = slice % round();
    return into_round < lag() ? slice - into_round : slice - lag() + 1;
  }

  /// `place` is the sender's position in the ring.
  Bytes size(std::int64_t place, std::int64_t slice) const {
    const std::int64_t step = slice / slices_per_step_;
    return part_of(filled(step / steps_, place + 2 * ranks_ - step % steps_), slice);
  }

  /// The largest that any rank sends in this turn.
  Bytes largest(std::int64_t slice) const { return part_of(filled(slice / slices_per_step_ / steps_, 0), slice); }

  /// A ring ends with a step in which each rank only copies out the last chunk that it has received.
  Bytes last_receipt() const { return ranks_ == 1 ? 0 : filled(rounds_ - 1, 0); }

  /// All that is sent from one place.
  Bytes total(std::int64_t place) const {
    if (ranks_ == 1) return share_;
    const std::int64_t laps = steps_ / (ranks_ - 1);
    Bytes sum = laps * share_;
    for (std::int64_t skipped = 1; skipped <= laps; ++skipped) {
      sum -= (rounds_ - 1) * full_chunk_ + filled(rounds_ - 1, place + skipped);
    }
    return sum;
  }

 private:
  static constexpr Bytes least_slice = 32 * KiB;

  Schedule(std::int64_t ranks, std::int64_t steps, Bytes share, Bytes chunk, bool halved)
      : ranks_(ranks),
        steps_(steps),
        share_(share),
        full_chunk_(round_up(chunk, alignment)),
        rounds_(std::max<std::int64_t>(1, divide_up(share, ranks * full_chunk_))),
        slices_per_step_(halved && chunk_in(0) > least_slice ? 2 : 1) {}

  Bytes left_at(std::int64_t round) const { return share_ - round * ranks_ * full_chunk_; }
  Bytes chunk_in(std::int64_t round) const {
    return std::min(full_chunk_, round_up(divide_up(left_at(round), ranks_), alignment));
  }
  Bytes filled(std::int64_t round, std::int64_t owner) const {
    const Bytes chunk = chunk_in(round);
    return std::clamp<Bytes>(left_at(round) - owner % ranks_ * chunk, 0, chunk);
  }
  Bytes part_of(Bytes chunk, std::int64_t slice) const {
    if (slices_per_step_ == 1) return chunk;
    const Bytes half = std::max(std::min(least_slice, full_chunk_ / 2), round_up(divide_up(chunk, 2), alignment));
    const Bytes first = std::min(chunk, half);
    return slice % 2 == 0 ? first : chunk - first;
  }

  std::int64_t ranks_;
  std::int64_t steps_;
  Bytes share_;
  Bytes full_chunk_;
  std::int64_t rounds_;
  std::int64_t slices_per_step_;
};

}  // namespace fabricsim
