#pragma once

#include <vector>

#include "core/units.hpp"

namespace fabricsim {

/// What an operator would read off one port.
struct PortCounters {
  Bytes tx_bytes = 0;
  Time busy_until{};
  std::int64_t tx_pause = 0;
  std::int64_t rx_pause = 0;
  std::int64_t pauses = 0;  ///< Times that it went from running to paused.
  Time paused{};
  std::int64_t ecn_marked = 0;
  std::int64_t cnp_sent = 0;
  std::int64_t out_of_sequence = 0;
  std::int64_t drops_fault = 0;
  std::int64_t drops_buffer = 0;  ///< The watchdog's included.
  std::int64_t drops_watchdog = 0;
  std::int64_t trims = 0;
  Bytes peak_queue = 0;
  double slowest = 1;  ///< The least share of its nominal rate that it has run at.
};

/// What is sampled while a run goes on.
struct PortReading {
  Bytes queue = 0;
  Bytes peak_queue = 0;
  Time paused{};
};

struct FabricReading {
  std::vector<PortReading> ports;
  std::int64_t pauses = 0;
  std::int64_t marks = 0;
  std::int64_t drops = 0;
};

/// Every frame made is in the end consumed or dropped; until then it is in a queue or on a wire.
struct FrameCounts {
  std::int64_t packets_sent = 0;
  std::int64_t link_frames_sent = 0;
  std::int64_t consumed = 0;
  std::int64_t dropped = 0;
  std::int64_t under_way = 0;

  bool balances() const { return packets_sent + link_frames_sent == consumed + dropped + under_way; }
};

}  // namespace fabricsim
