#include "fabric/inboxes.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace fabricsim {

Inboxes::Inboxes(std::uint32_t nodes, Time window)
    : width_(static_cast<std::uint32_t>(window.count())),
      nodes_(nodes),
      words_(nodes / 64 + 1),
      inboxes_(std::size_t{windows_ahead} * nodes),
      due_(std::size_t{windows_ahead} * words_) {}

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

std::int64_t Inboxes::packets_filed() const {
  std::int64_t count = std::ssize(distant_);
  for (const Inbox& inbox : inboxes_) count += inbox.size();
  return count;
}

Packet& Inboxes::send_distant(NodeId node, Time time, const Packet& packet) {
  distant_.push_back({time, node, packet});
  return distant_.back().packet;
}

void Inboxes::add_slab() {
  // Inboxes are read in no useful order, so a large fabric gains from huge pages. A small one never fills the first
  // slab.
  constexpr std::size_t slab_size = 2 * MiB;
  auto* const slab = static_cast<Chunk*>(std::aligned_alloc(slab_size, slab_size));
  if (slab == nullptr) throw std::bad_alloc();
  if (!slabs_.empty()) madvise(slab, slab_size, MADV_HUGEPAGE);
  slabs_.emplace_back(slab);
  for (std::size_t index = slab_size / sizeof(Chunk); index-- > 0;) free_.push_back(slab + index);
}

void Inboxes::FreeSlab::operator()(Chunk* slab) const { std::free(slab); }

}  // namespace fabricsim
