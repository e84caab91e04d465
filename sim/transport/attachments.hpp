#pragma once

#include <memory>
#include <vector>

#include "core/errors.hpp"
#include "transport/packet.hpp"

namespace fabricsim {

struct Attachment {
  bool has_sack;
  bool has_telemetry;
  Sack sack;
  Telemetry telemetry;
};

/// Side storage for what is too large to travel in a Packet. Whoever consumes or drops a packet releases its share.
class Attachments {
 public:
  /// The packet's attachment, made empty if it had none.
  Attachment& attach(Packet& packet) {
    if (packet.attachment != 0) return at(packet.attachment);
    if (free_.empty()) grow();
    packet.attachment = free_.back() & most_handles;
    free_.pop_back();
    Attachment& fresh = at(packet.attachment);
    fresh.has_sack = fresh.has_telemetry = false;
    return fresh;
  }

  const Sack* sack(const Packet& packet) {
    return packet.attachment != 0 && at(packet.attachment).has_sack ? &at(packet.attachment).sack : nullptr;
  }

  Telemetry* telemetry(const Packet& packet) {
    return packet.attachment != 0 && at(packet.attachment).has_telemetry ? &at(packet.attachment).telemetry : nullptr;
  }

  void release(Packet& packet) {
    if (packet.attachment == 0) return;
    free_.push_back(packet.attachment);
    packet.attachment = 0;
  }

 private:
  static constexpr std::uint32_t most_handles = (1U << 24U) - 1;
  static constexpr std::uint32_t block_size = 256;

  Attachment& at(std::uint32_t handle) { return (*blocks_[(handle - 1) / block_size])[(handle - 1) % block_size]; }

  void grow() {
    blocks_.push_back(std::make_unique<std::array<Attachment, block_size>>());
    const auto last = static_cast<std::uint32_t>(blocks_.size()) * block_size;
    ensure(last <= most_handles, "too many packets in flight carry a bitmap or telemetry");
    for (std::uint32_t index = 0; index < block_size; ++index) free_.push_back(last - index);
  }

  std::vector<std::unique_ptr<std::array<Attachment, block_size>>> blocks_;
  std::vector<std::uint32_t> free_;
};

}  // namespace fabricsim
