#pragma once

#include <vector>

#include "topology/topology.hpp"

namespace fabricsim {

/// A switch's notes on the window that it is playing. They are the thread's, so that they stay in its cache.
struct SwitchScratch {
  /// After every key of Arrivals.
  static constexpr std::uint64_t no_key = ~std::uint64_t{0};

  /// What arrives for one port to send: two lists of keys, linked by `next_keys`.
  struct Load {
    std::array<std::uint64_t, 2> first{no_key, no_key};  ///< Of the data, and of the control packets.
    Bytes bytes = 0;
    bool is_involved = false;  ///< It must be played in step with the other such ports.
  };

  // By arrival.
  std::vector<PortIndex> exits;
  std::vector<std::uint64_t> next_keys;

  std::vector<Load> loads;  ///< By port.
  std::vector<std::uint64_t> involved_keys;

  void make_room(std::size_t arrivals) {
    if (exits.size() > arrivals) return;
    exits.resize(2 * arrivals);
    next_keys.resize(2 * arrivals);
    involved_keys.resize(2 * arrivals);
  }
};

}  // namespace fabricsim
