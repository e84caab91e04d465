#include "support/oracle.hpp"

namespace fabricsim {
namespace {

class Oracle : public Scheduler {
 public:
  explicit Oracle(const SchedulerSetup& setup) : setup_(setup) {}

  void wake(NodeId node, Time time) override {
    if (time < never && timers_.emplace(time, node).second) events_.push({time, node, std::nullopt, {}});
  }

  Time next_time() const override { return events_.empty() ? never : events_.top().time; }

  void advance(Time limit) override {
    while (next_time() < limit) {
      Event event = events_.top();
      events_.pop();
      wake(event.node, process(event));
      // This scheduler opens no window, so everything that a node sends is "distant".
      for (const Inboxes::Distant& sent : context().inboxes.distant()) {
        events_.push({sent.time, sent.node, tie_rank(sent.packet, sent.time, setup_.tie_salt), sent.packet});
        ++packets_;
      }
      context().inboxes.distant().clear();
    }
  }

  std::int64_t packets_held() const override { return packets_; }

 private:
  struct Event {
    Time time;
    NodeId node;
    std::optional<std::uint64_t> rank;  ///< A timer has none, and so comes first.
    Packet packet;

    bool operator>(const Event& other) const {
      return std::tie(time, node, rank) > std::tie(other.time, other.node, other.rank);
    }
  };

  ThreadContext& context() const { return setup_.contexts.front(); }

  Time process(Event& event) {
    if (!event.rank) {
      timers_.erase({event.time, event.node});
      return setup_.nodes.process(event.node, {}, event.time + Time{1}, context());
    }
    --packets_;
    const std::uint64_t key = 0;
    return setup_.nodes.process(event.node, {event.time, {&key, 1}, &event.packet}, event.time, context());
  }

  SchedulerSetup setup_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::set<std::pair<Time, NodeId>> timers_;
  std::int64_t packets_ = 0;
};

}  // namespace

std::unique_ptr<Scheduler> make_oracle_scheduler(const SchedulerSetup& setup) {
  return std::make_unique<Oracle>(setup);
}

}  // namespace fabricsim
