#pragma once

#include <span>
#include <vector>

#include "transport/packet.hpp"

namespace fabricsim {

/// A node's queued packets. Its queues are linked lists in one array, so memory follows the backlog, not the port
/// count.
class PacketStore {
 public:
  static constexpr std::uint32_t none = ~0U;

  struct Queue {
    std::uint32_t head = none;
    std::uint32_t tail = none;
    Bytes bytes = 0;

    bool empty() const { return head == none; }
  };

  void push(Queue& queue, const Packet& packet) {
    if (free_ == none) grow();
    const std::uint32_t index = free_;
    free_ = cells_[index].next;
    cells_[index] = {packet, none};
    (queue.empty() ? queue.head : cells_[queue.tail].next) = index;
    queue.tail = index;
    queue.bytes += packet.bytes;
    ++size_;
  }

  /// The packet stays valid until the next push.
  Packet& pop(Queue& queue) {
    const std::uint32_t index = queue.head;
    Cell& cell = cells_[index];
    queue.head = cell.next;
    queue.bytes -= cell.packet.bytes;
    prefetch_front(queue);
    cell.next = free_;
    free_ = index;
    --size_;
    return cell.packet;
  }

  void prefetch_front(const Queue& queue) const { prefetch_cell(queue.empty() ? 0 : queue.head); }

  /// Fetches so many packets of each queue that starts at one of `heads`, which it overwrites. Only a cell says where
  /// the next one is, so the queues are followed side by side, and their cache misses overlap.
  void prefetch_queues(std::span<std::uint32_t> heads, std::int64_t packets) const {
    for (; packets > 1 && !heads.empty(); --packets) {
      std::size_t kept = 0;
      for (const std::uint32_t index : heads) {
        const std::uint32_t next = heads[kept] = cells_[index].next;
        prefetch_cell(next == none ? index : next);
        kept += next == none ? 0 : 1;
      }
      heads = heads.first(kept);
    }
  }

  const Packet& front(const Queue& queue) const { return cells_[queue.head].packet; }
  Packet& back(const Queue& queue) { return cells_[queue.tail].packet; }

  std::int64_t size() const { return size_; }

  template <class Visit>
  void for_each(const Queue& queue, Visit&& visit) const {
    for (std::uint32_t index = queue.head; index != none; index = cells_[index].next) visit(cells_[index].packet);
  }

 private:
  struct Cell {
    Packet packet;
    std::uint32_t next;
  };

  /// It may lie across two cache lines.
  void prefetch_cell(std::uint32_t index) const {
    const auto* const start = reinterpret_cast<const char*>(cells_.data() + index);
    __builtin_prefetch(start);
    __builtin_prefetch(start + sizeof(Cell) - 1);
  }

  [[gnu::noinline]] void grow() {
    free_ = static_cast<std::uint32_t>(cells_.size());
    cells_.push_back({{}, none});
  }

  std::vector<Cell> cells_;
  std::uint32_t free_ = none;
  std::uint32_t size_ = 0;
};

}  // namespace fabricsim
