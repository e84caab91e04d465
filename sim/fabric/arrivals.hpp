#pragma once

#include <span>

#include "core/random.hpp"
#include "transport/packet.hpp"

namespace fabricsim {

/// The packets that reach one node in one window, in order. Each key packs a time, a tie rank and a packet's index.
struct Arrivals {
  static constexpr unsigned index_bits = 26;
  static constexpr unsigned rank_bits = 17;
  static constexpr unsigned offset_shift = index_bits + rank_bits;
  static constexpr Time longest_window{std::int64_t{1} << (64 - offset_shift)};

  Time start{};
  std::span<const std::uint64_t> keys{};
  Packet* packets = nullptr;

  Time time(std::uint64_t key) const { return start + Time{key >> offset_shift}; }
  /// No later than the key of any arrival at that time, which must be in the window.
  std::uint64_t key_at(Time time) const { return static_cast<std::uint64_t>((time - start).count()) << offset_shift; }
  Packet& packet(std::uint64_t key) const { return packets[index(key)]; }
  static std::size_t index(std::uint64_t key) { return key & ((std::uint64_t{1} << index_bits) - 1); }
};

/// Orders packets that reach a node at the same instant. No two have the same rank, since a port takes in one packet
/// and one link frame at a time, and which port wins changes with the time and the seed.
inline std::uint64_t tie_rank(const Packet& packet, Time time, std::uint64_t salt) {
  const std::uint64_t shuffle = ((static_cast<std::uint64_t>(time.count()) ^ salt) * 0x9e3779b97f4a7c15U) >> 47U;
  const std::uint64_t source = 2U * packet.port + (packet.is_link_frame() ? 1U : 0U);
  return ((source + (shuffle >> 5U)) ^ shuffle) & ((1U << Arrivals::rank_bits) - 1);
}

}  // namespace fabricsim
