#include "fabric/arrival_sorter.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "core/prefetch.hpp"

namespace fabricsim {

void ArrivalSorter::gather(Inboxes::Inbox inbox, Time start, Inboxes& recycler) {
  gathered_ += inbox.size();
  if (keys_.size() < gathered_) make_room(gathered_);
  std::uint64_t* const keys = keys_.data();
  Packet* const packets = packets_.data();
  const std::uint64_t salt = tie_salt_;
  std::uint32_t end = gathered_;
  std::uint32_t filled = Inboxes::Chunk::capacity - inbox.room;
  for (Inboxes::Chunk* chunk = inbox.newest; chunk != nullptr; chunk = chunk->older) {
    if (chunk->older != nullptr) prefetch(std::span(chunk->older, 1));
    end -= filled;
    for (std::uint32_t index = 0; index < filled; ++index) {
      const std::uint64_t offset = chunk->times[index] - static_cast<std::uint32_t>(start.count());
      const std::uint64_t rank = tie_rank(chunk->packets[index], start + Time{offset}, salt);
      keys[end + index] = (offset << Arrivals::offset_shift) | (rank << Arrivals::index_bits) | (end + index);
      packets[end + index] = chunk->packets[index];
    }
    recycler.recycle(chunk);
    filled = Inboxes::Chunk::capacity;
  }
}

Arrivals ArrivalSorter::sort(Time start) {
  const std::span<std::uint64_t> keys(keys_.data(), std::exchange(gathered_, 0));
  // What comes by a single cable is in order already.
  return {start, std::ranges::is_sorted(keys) ? keys : sort_by_buckets(keys), packets_.data()};
}

void ArrivalSorter::make_room(std::size_t count) {
  ensure(count < 1U << (Arrivals::index_bits - 1), "too many packets reach one node in one window");
  packets_.resize(2 * count);
  keys_.resize(2 * count);
  sorted_.resize(2 * count);
  bucket_ends_.resize(4 * count + 2);
}

/// A counting sort by time leaves the keys nearly in order, and an insertion sort finishes.
std::span<std::uint64_t> ArrivalSorter::sort_by_buckets(std::span<const std::uint64_t> keys) {
  const std::size_t buckets = 2 * keys.size();
  const std::uint64_t scale = (std::uint64_t{buckets} << 32U) / static_cast<std::uint64_t>(window_.count());
  const auto bucket_of = [scale](std::uint64_t key) { return ((key >> Arrivals::offset_shift) * scale) >> 32U; };
  std::uint32_t* const ends = bucket_ends_.data();
  std::fill_n(ends, buckets + 1, 0);
  std::uint32_t fullest = 0;
  for (const std::uint64_t key : keys) fullest = std::max(fullest, ++ends[bucket_of(key) + 1]);
  std::partial_sum(ends, ends + buckets, ends);
  const std::span<std::uint64_t> sorted(sorted_.data(), keys.size());
  for (const std::uint64_t key : keys) sorted[ends[bucket_of(key)]++] = key;

  constexpr std::uint32_t most_to_insert = 96;
  if (fullest > most_to_insert) {
    std::ranges::sort(sorted);
    return sorted;
  }
  for (std::size_t next = 1; next < sorted.size(); ++next) {
    const std::uint64_t key = sorted[next];
    std::size_t at = next;
    for (; at > 0 && sorted[at - 1] > key; --at) sorted[at] = sorted[at - 1];
    sorted[at] = key;
  }
  return sorted;
}

}  // namespace fabricsim
