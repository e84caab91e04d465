#pragma once

#include "fabric/arrivals.hpp"
#include "fabric/inboxes.hpp"

namespace fabricsim {

/// Empties one node's inboxes, and puts what they held in order.
class ArrivalSorter {
 public:
  ArrivalSorter(Time window, std::uint64_t tie_salt) : window_(window), tie_salt_(tie_salt) {}

  /// For the window at `start`. The chunks go to `recycler`.
  void gather(Inboxes::Inbox inbox, Time start, Inboxes& recycler);
  /// Of all that was gathered since the last call. It stays valid until the next gathering.
  Arrivals sort(Time start);

 private:
  void make_room(std::size_t count);
  std::span<std::uint64_t> sort_by_buckets(std::span<const std::uint64_t> keys);

  Time window_;
  std::uint64_t tie_salt_;
  std::uint32_t gathered_ = 0;
  std::vector<Packet> packets_;
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint64_t> sorted_;
  std::vector<std::uint32_t> bucket_ends_;
};

}  // namespace fabricsim
