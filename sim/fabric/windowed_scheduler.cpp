#include <algorithm>
#include <numeric>

#include "fabric/scheduler.hpp"

namespace fabricsim {
namespace {

/// Empties an inbox into a sorted Arrivals, which stays valid until the next call.
class ArrivalSorter {
 public:
  explicit ArrivalSorter(const SchedulerSetup& setup)
      : inboxes_(setup.inboxes), window_(setup.window), tie_salt_(setup.tie_salt) {}

  Arrivals sort(const Inboxes::Inbox& inbox, Time start) {
    const std::uint32_t count = inbox.size();
    ensure(count < 1U << Arrivals::index_bits, "too many packets reach one node in one window");
    if (packets_.size() < count + Inboxes::Chunk::capacity) {
      make_room(2 * (std::size_t{count} + Inboxes::Chunk::capacity));
    }
    gather(inbox, start);
    const std::span<std::uint64_t> gathered(keys_.data(), count);
    // What comes by a single cable is in order already.
    return {start, std::ranges::is_sorted(gathered) ? gathered : sort_by_buckets(gathered), packets_.data()};
  }

 private:
  void make_room(std::size_t size) {
    packets_.resize(size);
    keys_.resize(size);
    sorted_.resize(size);
    bucket_ends_.resize(2 * size + 2);
  }

  void gather(const Inboxes::Inbox& inbox, Time start) {
    std::uint32_t end = inbox.size();
    std::uint32_t filled = Inboxes::Chunk::capacity - inbox.room;
    for (Inboxes::Chunk* chunk = inbox.newest; chunk != nullptr; chunk = chunk->older) {
      prefetch(chunk->older);
      end -= filled;
      for (std::uint32_t index = 0; index < filled; ++index) {
        const std::uint64_t offset = chunk->offsets[index];
        const std::uint64_t rank = tie_rank(chunk->packets[index], start + Time{offset}, tie_salt_);
        keys_[end + index] = (offset << Arrivals::offset_shift) | (rank << Arrivals::index_bits) | (end + index);
        packets_[end + index] = chunk->packets[index];
      }
      inboxes_.recycle(chunk);
      filled = Inboxes::Chunk::capacity;
    }
  }

  static void prefetch(const Inboxes::Chunk* chunk) {
    if (chunk == nullptr) return;
    for (std::size_t byte = 0; byte < sizeof(Inboxes::Chunk); byte += 64) {
      __builtin_prefetch(reinterpret_cast<const char*>(chunk) + byte);
    }
  }

  /// A counting sort by time leaves the keys nearly in order, and an insertion sort finishes.
  std::span<std::uint64_t> sort_by_buckets(std::span<const std::uint64_t> keys) {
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

  Inboxes& inboxes_;
  Time window_;
  std::uint64_t tie_salt_;
  std::vector<Packet> packets_;
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint64_t> sorted_;
  std::vector<std::uint32_t> bucket_ends_;
};

class WindowedScheduler : public Scheduler {
 public:
  explicit WindowedScheduler(const SchedulerSetup& setup)
      : nodes_(setup.nodes),
        inboxes_(setup.inboxes),
        window_(setup.window),
        sorter_(setup),
        alarms_set_(nodes_.size(), never) {
    inboxes_.open({});
  }

  void wake(NodeId node, Time time) override {
    if (inboxes_.is_open(time)) {
      inboxes_.wake(node, time);
    } else if (time < alarms_set_[node]) {
      alarms_set_[node] = time;
      alarms_.push({time, node});
    }
  }

  Time next_time() const override {
    return std::min({inboxes_.first_due(), alarms_.empty() ? never : alarms_.top().time,
                     distant_.empty() ? never : distant_.top().time});
  }

  void advance(Time limit) override {
    for (Time next = next_time(); next < limit; next = next_time()) play_window(next - next % window_);
  }

  std::int64_t packets_held() const override { return std::ssize(distant_); }

 private:
  struct Alarm {
    Time time;
    NodeId node;
  };
  struct Later {
    bool operator()(const auto& first, const auto& second) const { return first.time > second.time; }
  };
  template <class T>
  using Agenda = std::priority_queue<T, std::vector<T>, Later>;

  void play_window(Time start) {
    inboxes_.open(start);
    for (; !alarms_.empty() && inboxes_.is_open(alarms_.top().time); alarms_.pop()) {
      const Alarm& alarm = alarms_.top();
      inboxes_.wake(alarm.node, alarm.time);
      if (alarms_set_[alarm.node] == alarm.time) alarms_set_[alarm.node] = never;
    }
    for (; !distant_.empty() && inboxes_.is_open(distant_.top().time); distant_.pop()) {
      inboxes_.send(distant_.top().node, distant_.top().time, distant_.top().packet);
    }

    inboxes_.take_first_window([&](NodeId node, const Inboxes::Inbox& inbox) {
      wake(node, nodes_.play(node, sorter_.sort(inbox, start), start + window_));
    });

    for (const Inboxes::Distant& packet : inboxes_.distant()) distant_.push(packet);
    inboxes_.distant().clear();
  }

  Nodes& nodes_;
  Inboxes& inboxes_;
  Time window_;
  ArrivalSorter sorter_;
  Agenda<Alarm> alarms_;          ///< Timers beyond the open windows.
  std::vector<Time> alarms_set_;  ///< Each node's earliest alarm, after which it will say when it next wants waking.
  Agenda<Inboxes::Distant> distant_;
};

}  // namespace

std::unique_ptr<Scheduler> make_windowed_scheduler(const SchedulerSetup& setup) {
  return std::make_unique<WindowedScheduler>(setup);
}

}  // namespace fabricsim
