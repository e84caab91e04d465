#pragma once

#include <memory>
#include <vector>

#include "core/errors.hpp"
#include "core/free_list.hpp"
#include "transport/packet.hpp"

namespace fabricsim {

struct Attachment {
  bool has_sack;
  bool has_telemetry;
  Sack sack;
  InbandTelemetry telemetry;
};

/// Side storage for what is too large to travel in a Packet. Whoever consumes or drops a packet releases its share.
class Attachments {
 public:
  Attachments() : blocks_(std::make_shared<Blocks>()), free_(maker(blocks_)) {}
  /// The same storage, for another thread.
  Attachments sibling() const { return {blocks_, free_.sibling()}; }

  /// The packet's attachment, made empty if it had none.
  Attachment& attach(Packet& packet) {
    if (packet.attachment != 0) return at(packet.attachment);
    packet.attachment = free_.take() & most_handles;
    Attachment& fresh = at(packet.attachment);
    fresh.has_sack = fresh.has_telemetry = false;
    return fresh;
  }

  const Sack* sack(const Packet& packet) {
    return packet.attachment != 0 && at(packet.attachment).has_sack ? &at(packet.attachment).sack : nullptr;
  }

  InbandTelemetry* telemetry(const Packet& packet) {
    return packet.attachment != 0 && at(packet.attachment).has_telemetry ? &at(packet.attachment).telemetry : nullptr;
  }

  void release(Packet& packet) {
    if (packet.attachment == 0) return;
    free_.give(packet.attachment);
    packet.attachment = 0;
  }

 private:
  static constexpr std::uint32_t most_handles = (1U << 24U) - 1;
  static constexpr std::uint32_t block_size = 4096;

  /// The table never moves, so one thread may read it while another adds a block.
  using Blocks = std::array<std::unique_ptr<Attachment[]>, (most_handles + 1) / block_size>;

  Attachments(std::shared_ptr<Blocks> blocks, FreeList<std::uint32_t> free)
      : blocks_(std::move(blocks)), free_(std::move(free)) {}

  static FreeList<std::uint32_t>::Maker maker(const std::shared_ptr<Blocks>& blocks) {
    return [blocks, made = 0U](std::vector<std::uint32_t>& handles) mutable {
      ensure(made < blocks->size(), "too many packets in flight carry a bitmap or telemetry");
      blocks->at(made++) = std::make_unique_for_overwrite<Attachment[]>(block_size);
      for (std::uint32_t handle = made * block_size - 1; handle > (made - 1) * block_size; --handle) {
        handles.push_back(handle);
      }
    };
  }

  Attachment& at(std::uint32_t handle) { return (*blocks_)[handle / block_size][handle % block_size]; }

  std::shared_ptr<Blocks> blocks_;
  FreeList<std::uint32_t> free_;
};

}  // namespace fabricsim
