#pragma once

#include "transport/packet.hpp"

// Link frames travel as Packets, in fields that they have no other use for. Only this file knows which.

namespace fabricsim {

inline constexpr Bytes pause_frame_size = 84;
inline constexpr Bytes credit_frame_size = 8;

/// A PFC frame (IEEE 802.1Qbb).
struct PauseFrame {
  std::uint32_t enabled_lanes;  ///< One bit for each lane that the frame applies to.
  std::uint32_t paused_lanes;   ///< An enabled lane is paused if its bit is set here, and otherwise resumed.
  std::uint16_t quanta;
  std::uint16_t extra_renewals;  ///< Later frames that this one stands for.

  static PauseFrame from(const Packet& packet) {
    return {packet.stamp, packet.sequence, packet.payload, packet.source_port};
  }

  Packet to_packet() const {
    Packet packet{};
    packet.kind = PacketKind::pause;
    packet.bytes = pause_frame_size;
    packet.stamp = enabled_lanes;
    packet.sequence = paused_lanes;
    packet.payload = quanta;
    packet.source_port = extra_renewals;
    return packet;
  }

  /// What it adds to a port's count of pause frames, which leaves out resumes.
  int pause_count() const { return (enabled_lanes & paused_lanes) != 0 ? 1 + extra_renewals : 0; }
};

/// InfiniBand's flow control packet.
struct CreditFrame {
  unsigned lane;
  std::uint32_t bytes_freed;  ///< A running total, which wraps.

  static CreditFrame from(const Packet& packet) { return {packet.lane, packet.sequence}; }

  Packet to_packet() const {
    Packet packet{};
    packet.kind = PacketKind::credit;
    packet.bytes = credit_frame_size;
    packet.lane = lane;
    packet.sequence = bytes_freed;
    return packet;
  }
};

}  // namespace fabricsim
