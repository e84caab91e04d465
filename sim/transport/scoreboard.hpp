#pragma once

#include <algorithm>
#include <bit>

#include "core/ring.hpp"
#include "transport/packet.hpp"

namespace fabricsim {

/// Which packets of a sequence have been seen, in any order, and which of them end a message.
class Scoreboard {
 public:
  /// Every packet before this one has been seen.
  Sequence cumulative() const { return cumulative_; }
  /// One past the highest packet seen.
  Sequence horizon() const { return horizon_; }
  bool has_holes() const { return horizon_ != cumulative_; }
  bool has(Sequence packet) const { return packet < cumulative_ || (word(packet / 64) & bit(packet)) != 0; }

  /// Records a packet not seen before. Returns how many messages it completes, counting only whole prefixes.
  int mark(Sequence packet, bool ends_message = false) {
    if (packet == cumulative_ && !has_holes()) {
      horizon_ = ++cumulative_;
      return ends_message ? 1 : 0;
    }
    const auto index = static_cast<std::size_t>(packet / 64 - cumulative_ / 64);
    while (words_.size() <= index) words_.push({});
    words_[index].seen |= bit(packet);
    if (ends_message) words_[index].ends |= bit(packet);
    horizon_ = std::max(horizon_, packet + 1);
    return packet == cumulative_ ? advance() : 0;
  }

  /// Forgets everything from `packet` on.
  void rewind(Sequence packet) {
    cumulative_ = horizon_ = packet;
    words_.clear();
  }

  /// The bitmap that covers 256 packets from `first`.
  Sack sack(Sequence first) const {
    Sack made{.first_word = first / 64, .words = {}};
    for (std::size_t index = 0; index < made.words.size(); ++index) {
      made.words[index] = word(made.first_word + static_cast<std::int64_t>(index));
    }
    made.words.back() &= bit(first) - 1;
    return made;
  }

  /// Marks what an ACK reports, and calls `on_new` for each packet not marked before.
  template <class OnNew>
  void merge(Sequence cumulative, const Sack* sack, OnNew&& on_new) {
    const auto take = [&](Sequence packet) {
      mark(packet);
      on_new(packet);
    };
    while (cumulative_ < cumulative) take(cumulative_);
    if (sack == nullptr) return;
    std::int64_t number = sack->first_word;
    for (const std::uint64_t reported : sack->words) {
      for (std::uint64_t unseen = reported & ~word(number); unseen != 0; unseen &= unseen - 1) {
        take(number * 64 + std::countr_zero(unseen));
      }
      ++number;
    }
  }

 private:
  struct Word {
    std::uint64_t seen = 0;
    std::uint64_t ends = 0;
  };

  static std::uint64_t bit(Sequence packet) { return std::uint64_t{1} << (static_cast<std::uint64_t>(packet) % 64); }

  std::uint64_t word(std::int64_t number) const {
    const std::int64_t index = number - cumulative_ / 64;
    if (index < 0) return ~std::uint64_t{0};
    const std::uint64_t stored = index < words_.size() ? words_[static_cast<std::size_t>(index)].seen : 0;
    return index == 0 ? stored | (bit(cumulative_) - 1) : stored;
  }

  int advance() {
    int completed = 0;
    while (!words_.empty() && (words_.front().seen & bit(cumulative_)) != 0) {
      if ((words_.front().ends & bit(cumulative_)) != 0) ++completed;
      if (++cumulative_ % 64 == 0) words_.pop();
    }
    if (!has_holes()) words_.clear();
    return completed;
  }

  Sequence cumulative_ = 0;
  Sequence horizon_ = 0;
  Ring<Word> words_;  ///< From the word that holds `cumulative_`; empty while there are no holes.
};

}  // namespace fabricsim
