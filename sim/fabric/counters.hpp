#pragma once

#include <vector>

#include "topology/port_counters.hpp"

namespace fabricsim {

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
