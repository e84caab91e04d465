#pragma once

#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "topology/topology.hpp"
#include "transport/packet.hpp"

namespace fabricsim {

/// Packets on the wires, filed by the node and the window in which they will arrive.
///
/// An inbox is a chain of chunks. The chunks that a node has just read are the next that it writes, while still in
/// cache.
class Inboxes {
 public:
  static constexpr unsigned windows_ahead = 8;

  struct Chunk {
    static constexpr std::uint32_t capacity = 14;
    std::array<std::uint32_t, capacity> offsets;  ///< From the start of the window.
    Chunk* older;
    std::array<Packet, capacity> packets;
  };
  static_assert(sizeof(Chunk) == 512);

  struct Inbox {
    Chunk* newest = nullptr;
    std::uint32_t room = 0;  ///< Left in the newest chunk; the older ones are full.
    std::uint32_t chunks = 0;

    std::uint32_t size() const { return chunks * Chunk::capacity - room; }
  };

  /// A packet that is due beyond the open windows.
  struct Distant {
    Time time;
    NodeId node;
    Packet packet;
  };

  /// No window is open at first, so that everything sent is distant.
  Inboxes(std::uint32_t nodes, Time window);

  /// The windows from the one at `start` on can now be written to. Those before it must be empty.
  void open(Time start);
  bool is_open(Time time) const { return static_cast<std::uint64_t>((time - start_).count()) < span_; }

  /// Returns the filed copy, which may be changed until the next send.
  Packet& send(NodeId node, Time time, const Packet& packet) {
    if (!is_open(time)) [[unlikely]] {
      return send_distant(node, time, packet);
    }
    const auto ahead = static_cast<std::uint32_t>((time - start_).count());
    const unsigned slot = slot_after(ahead / width_);
    Inbox& inbox = inboxes_[std::size_t{slot} * nodes_ + node];
    if (inbox.room == 0) extend(inbox, slot, node);
    const std::uint32_t index = Chunk::capacity - inbox.room--;
    inbox.newest->offsets[index] = ahead % width_;
    return inbox.newest->packets[index] = packet;
  }

  /// Has the node visited in the open window that holds `time`, even if no packet comes.
  void wake(NodeId node, Time time) {
    mark_due(slot_after(static_cast<std::uint32_t>((time - start_).count()) / width_), node);
  }

  /// The start of the first open window with a node to visit.
  Time first_due() const;

  /// Calls `visit(node, inbox)` for each node that is due in the first window, and leaves that window empty.
  template <class Visit>
  void take_first_window(Visit&& visit) {
    std::uint64_t* const due = &due_[std::size_t{first_slot_} * words_];
    Inbox* const inboxes = &inboxes_[std::size_t{first_slot_} * nodes_];
    for (std::uint32_t word = 0; word < words_; ++word) {
      for (std::uint64_t bits = std::exchange(due[word], 0); bits != 0; bits &= bits - 1) {
        const NodeId node = word * 64 + static_cast<NodeId>(std::countr_zero(bits));
        visit(node, std::exchange(inboxes[node], {}));
      }
    }
    busy_slots_ &= ~(1U << first_slot_);
  }

  void recycle(Chunk* chunk) { free_.push_back(chunk); }

  /// For the scheduler to keep until their windows open.
  std::vector<Distant>& distant() { return distant_; }
  std::int64_t packets_filed() const;

 private:
  unsigned slot_after(unsigned windows) const { return (first_slot_ + windows) % windows_ahead; }

  void mark_due(unsigned slot, NodeId node) {
    due_[std::size_t{slot} * words_ + node / 64] |= std::uint64_t{1} << (node % 64);
    busy_slots_ |= 1U << slot;
  }

  void extend(Inbox& inbox, unsigned slot, NodeId node) {
    if (free_.empty()) add_slab();
    Chunk* const chunk = free_.back();
    free_.pop_back();
    chunk->older = inbox.newest;
    inbox = {chunk, Chunk::capacity, inbox.chunks + 1};
    mark_due(slot, node);
  }

  Packet& send_distant(NodeId node, Time time, const Packet& packet);
  void add_slab();

  struct FreeSlab {
    void operator()(Chunk* slab) const;
  };

  Time start_{};
  std::uint64_t span_ = 0;
  std::uint32_t width_;
  std::uint32_t nodes_;
  std::uint32_t words_;
  unsigned first_slot_ = 0;
  unsigned busy_slots_ = 0;
  std::vector<Inbox> inboxes_;
  std::vector<std::uint64_t> due_;
  std::vector<Chunk*> free_;
  std::vector<std::unique_ptr<Chunk, FreeSlab>> slabs_;
  std::vector<Distant> distant_;
};

}  // namespace fabricsim
