#pragma once

#include <vector>

#include "topology/topology.hpp"

namespace fabricsim {

/// A switch's working memory for one window. It belongs to the thread, so that it stays in that thread's cache.
struct SwitchScratch {
  /// After every key of Arrivals.
  static constexpr std::uint64_t no_key = ~std::uint64_t{0};

  /// What arrives for one port to send: two lists of keys, linked by `next_keys`.
  struct Load {
    std::array<std::uint64_t, 2> first{no_key, no_key};  ///< Of the data, and of the control packets.
    Bytes bytes = 0;
    bool needs_slow_path = false;  ///< Its events must be processed in time order with other ports'.
  };

  // By arrival.
  std::vector<PortIndex> egress_ports;
  std::vector<std::uint64_t> next_keys;

  std::vector<Load> loads;  ///< By port.
  std::vector<std::uint64_t> slow_path_keys;
  std::vector<std::uint32_t> queue_heads;

  void make_room(std::size_t arrivals) {
    if (egress_ports.size() > arrivals) return;
    egress_ports.resize(2 * arrivals);
    next_keys.resize(2 * arrivals);
    slow_path_keys.resize(2 * arrivals);
  }
};

}  // namespace fabricsim
