#pragma once

#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "core/free_list.hpp"
#include "core/prefetch.hpp"
#include "topology/topology.hpp"
#include "transport/packet.hpp"

namespace fabricsim {

/// The packets in flight that one thread has sent, grouped by the node and the window in which they will arrive.
///
/// An inbox is a chain of chunks. The chunks that a node has just read are the next that it writes, while still in
/// cache.
class Inboxes {
 public:
  static constexpr unsigned windows_ahead = 8;

  struct alignas(64) Chunk {
    static constexpr std::uint32_t capacity = 30;
    std::array<std::uint32_t, capacity> times;  ///< Their low bits.
    Chunk* older;
    std::array<Packet, capacity> packets;
  };
  static_assert(sizeof(Chunk) / 64 % 2 == 1, "chunks of an odd number of cache lines spread over all of its sets");

  struct Inbox {
    Chunk* newest = nullptr;
    std::uint32_t room = 0;  ///< Left in the newest chunk; the older ones are full.
    std::uint32_t chunks = 0;

    std::uint32_t size() const { return chunks * Chunk::capacity - room; }
    Packet& add(Time time, const Packet& packet) {
      const std::size_t index = Chunk::capacity - room--;
      Chunk& chunk = *newest;
      chunk.times[index] = static_cast<std::uint32_t>(time.count());
      return chunk.packets[index] = packet;
    }
  };

  /// A packet that is due beyond the open windows.
  struct Distant {
    Time time;
    NodeId node;
    Packet packet;
  };

  /// No window is open at first, so that everything sent is distant.
  Inboxes(std::uint32_t nodes, Time window);
  /// Empty ones, for another thread.
  Inboxes sibling() const { return {nodes_, Time{width_}, spare_.sibling()}; }

  /// The windows from the one at `start` on can now be written to. Those before it must be empty.
  void open(Time start);
  bool is_open(Time time) const { return static_cast<std::uint64_t>((time - start_).count()) < span_; }

  /// Returns the stored copy, which may be changed until the next send.
  Packet& send(NodeId node, Time time, const Packet& packet) {
    if (!is_open(time)) [[unlikely]] {
      return send_distant(node, time, packet);
    }
    const unsigned slot = slot_of(time);
    Inbox& inbox = inbox_at(slot, node);
    if (inbox.room == 0) extend(inbox, slot, node);
    return inbox.add(time, packet);
  }

  /// Sends to one node in time order, which spares most packets the search for their inbox.
  class Stream {
   public:
    Stream(Inboxes& inboxes, NodeId node) : inboxes_(inboxes), node_(node) {}

    Packet& send(Time time, const Packet& packet) {
      if (time < window_end_ && inbox_->room > 0) [[likely]] {
        return inbox_->add(time, packet);
      }
      if (inboxes_.is_open(time)) {
        inbox_ = &inboxes_.inbox_at(inboxes_.slot_of(time), node_);
        window_end_ = inboxes_.start_ + (inboxes_.windows_until(time) + 1) * Time{inboxes_.width_};
      }
      return inboxes_.send(node_, time, packet);
    }

   private:
    Inboxes& inboxes_;
    NodeId node_;
    Inbox* inbox_ = nullptr;
    Time window_end_{};
  };

  /// Has the node visited in the open window that holds `time`, even if no packet comes.
  void wake(NodeId node, Time time) { mark_due(slot_of(time), node); }

  /// The start of the first open window with a node to visit.
  Time first_due() const;

  // These four are about the first window.
  void take_over_due(Inboxes& other);
  /// Lists the nodes that are due, in order, and forgets that they are.
  void take_due(std::vector<NodeId>& nodes);
  Inbox take(NodeId node) {
    Inbox& inbox = inbox_at(first_slot_, node);
    return inbox.newest == nullptr ? Inbox{}
                                   : std::exchange(inbox, {});  // A write would take the cache line from another core.
  }
  void prefetch(NodeId node) {
    const Inbox& inbox = inbox_at(first_slot_, node);
    if (inbox.newest != nullptr) prefetch_object(inbox.newest, sizeof(Chunk) - inbox.room * sizeof(Packet));
  }

  /// For an inbox that will soon be used.
  void prefetch_address(NodeId node, Time time) { __builtin_prefetch(&inbox_at(slot_of(time), node)); }
  void recycle(Chunk* chunk) { spare_.give(chunk); }

  /// For the scheduler to keep until their windows open.
  std::vector<Distant>& distant() { return distant_; }
  std::int64_t packet_count() const;

 private:
  /// Multiplying by a reciprocal with this many bits divides exactly within the open windows.
  static constexpr unsigned reciprocal_bits = 48;

  Inboxes(std::uint32_t nodes, Time window, FreeList<Chunk*> spare);

  unsigned slot_after(unsigned windows) const { return (first_slot_ + windows) % windows_ahead; }
  unsigned slot_of(Time time) const { return slot_after(windows_until(time)); }
  unsigned windows_until(Time time) const {
    return static_cast<unsigned>(static_cast<std::uint64_t>((time - start_).count()) * per_width_ >> reciprocal_bits);
  }
  Inbox& inbox_at(unsigned slot, NodeId node) { return inboxes_[std::size_t{slot} * nodes_ + node]; }

  void mark_due(unsigned slot, NodeId node) {
    due_[std::size_t{slot} * words_ + node / 64] |= std::uint64_t{1} << (node % 64);
    busy_slots_ |= 1U << slot;
  }

  void extend(Inbox& inbox, unsigned slot, NodeId node) {
    Chunk* const chunk = spare_.take();
    chunk->older = inbox.newest;
    inbox = {chunk, Chunk::capacity, inbox.chunks + 1};
    mark_due(slot, node);
  }

  Packet& send_distant(NodeId node, Time time, const Packet& packet);

  Time start_{};
  std::uint64_t span_ = 0;
  std::uint64_t per_width_;
  std::uint32_t width_;
  std::uint32_t nodes_;
  std::uint32_t words_;
  unsigned first_slot_ = 0;
  std::vector<Inbox> inboxes_;
  /// On its own cache line: other threads read the members above, while this one writes those from here on.
  alignas(64) unsigned busy_slots_ = 0;
  std::vector<std::uint64_t> due_;
  FreeList<Chunk*> spare_;
  std::vector<Distant> distant_;
};

}  // namespace fabricsim
