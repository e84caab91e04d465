#include "fabric/inboxes.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace fabricsim {
namespace {

FreeList<Inboxes::Chunk*> make_chunk_free_list() {
  return FreeList<Inboxes::Chunk*>([slabs = std::vector<std::shared_ptr<void>>()](auto& chunks) mutable {
    // Inboxes are read in no useful order, so a large fabric gains from huge pages. A small one never fills the first
    // slab.
    constexpr std::size_t slab_size = 2 * MiB;
    auto* const slab = static_cast<Inboxes::Chunk*>(std::aligned_alloc(slab_size, slab_size));
    if (slab == nullptr) throw std::bad_alloc();
    if (!slabs.empty()) madvise(slab, slab_size, MADV_HUGEPAGE);
    slabs.emplace_back(slab, std::free);
    for (std::size_t index = slab_size / sizeof(Inboxes::Chunk); index-- > 0;) chunks.push_back(slab + index);
  });
}

}  // namespace

Inboxes::Inboxes(std::uint32_t nodes, Time window) : Inboxes(nodes, window, make_chunk_free_list()) {}

Inboxes::Inboxes(std::uint32_t nodes, Time window, FreeList<Chunk*> spare)
    : per_width_(static_cast<std::uint64_t>(divide_up(std::int64_t{1} << reciprocal_bits, window.count()))),
      width_(static_cast<std::uint32_t>(window.count())),
      nodes_(nodes),
      words_(nodes / 64 + 1),
      inboxes_(std::size_t{windows_ahead} * nodes),
      due_(std::size_t{windows_ahead} * words_),
      spare_(std::move(spare)) {}

void Inboxes::open(Time start) {
  start_ = start;
  span_ = std::uint64_t{windows_ahead} * width_;
  first_slot_ = static_cast<unsigned>(start.count() / width_ % windows_ahead);
}

Time Inboxes::first_due() const {
  for (unsigned ahead = 0; ahead < windows_ahead && busy_slots_ != 0; ++ahead) {
    if ((busy_slots_ & (1U << slot_after(ahead))) != 0) return start_ + ahead * Time{width_};
  }
  return never;
}

void Inboxes::take_over_due(Inboxes& other) {
  for (std::size_t word = std::size_t{first_slot_} * words_; word < std::size_t{first_slot_ + 1} * words_; ++word) {
    due_[word] |= std::exchange(other.due_[word], 0);
  }
  other.busy_slots_ &= ~(1U << first_slot_);
}

void Inboxes::take_due(std::vector<NodeId>& nodes) {
  nodes.clear();
  std::uint64_t* const due = &due_[std::size_t{first_slot_} * words_];
  for (std::uint32_t word = 0; word < words_; ++word) {
    for (std::uint64_t bits = std::exchange(due[word], 0); bits != 0; bits &= bits - 1) {
      nodes.push_back(word * 64 + static_cast<NodeId>(std::countr_zero(bits)));
    }
  }
  busy_slots_ &= ~(1U << first_slot_);
}

std::int64_t Inboxes::packet_count() const {
  std::int64_t count = std::ssize(distant_);
  for (const Inbox& inbox : inboxes_) count += inbox.size();
  return count;
}

Packet& Inboxes::send_distant(NodeId node, Time time, const Packet& packet) {
  distant_.push_back({time, node, packet});
  return distant_.back().packet;
}

}  // namespace fabricsim
