#pragma once

#include <algorithm>
#include <vector>

#include "core/units.hpp"

namespace fabricsim {

/// One time for each of a node's slots, and the earliest of them. It is a tournament tree, because an update then takes
/// no branch that depends on the data. Among equal times the lowest slot wins.
class Timers {
 public:
  explicit Timers(std::uint32_t slots) {
    while (slots_ < slots) add_slot();
  }

  Time next_time() const { return Time{tree_[1].time}; }
  std::uint32_t next_slot() const { return static_cast<std::uint32_t>(tree_[1].slot); }
  Time time_of(std::uint32_t slot) const { return Time{tree_[leaves_ + slot].time}; }

  void set(std::uint32_t slot, Time time) {
    Entry* const tree = tree_.data();
    Entry best{time.count(), slot};
    std::size_t at = leaves_ + slot;
    for (; at > 1; at /= 2) {
      tree[at] = best;
      const Entry rival = tree[at ^ 1U];
      const std::int64_t rival_wins =
          -static_cast<std::int64_t>(rival.time < best.time + static_cast<std::int64_t>(at & 1U));
      best.slot ^= (best.slot ^ rival.slot) & rival_wins;
      best.time = std::min(best.time, rival.time);
    }
    tree[1] = best;
  }

  std::uint32_t add_slot() {
    if (slots_ == leaves_) {
      const std::vector<Entry> old(tree_.begin() + leaves_, tree_.end());
      leaves_ *= 2;
      tree_.assign(2 * std::size_t{leaves_}, {});
      for (std::uint32_t slot = 0; slot < slots_; ++slot) set(slot, Time{old[slot].time});
    }
    return slots_++;
  }

 private:
  struct Entry {
    std::int64_t time = never.count();
    std::int64_t slot = 0;
  };

  std::uint32_t slots_ = 0;
  std::uint32_t leaves_ = 1;
  std::vector<Entry> tree_ = std::vector<Entry>(2);
};

}  // namespace fabricsim
