#pragma once

#include <functional>

#include "fabric/nic.hpp"
#include "fabric/switch.hpp"

namespace fabricsim {

struct Nodes {
  std::vector<Nic> nics;
  std::vector<Switch> switches;

  NodeId size() const { return static_cast<NodeId>(nics.size() + switches.size()); }

  /// Calls `action` with the Nic or the Switch.
  template <class Action>
  auto with(NodeId id, Action&& action) {
    return id < nics.size() ? action(nics[id]) : action(switches[id - nics.size()]);
  }
  template <class Action>
  auto with(NodeId id, Action&& action) const {
    return id < nics.size() ? action(nics[id]) : action(switches[id - nics.size()]);
  }

  /// Returns the node's next timer.
  Time process(NodeId id, const Arrivals& arrivals, Time end, ThreadContext& context) {
    return with(id, [&](auto& node) {
      node.process(arrivals, end, context);
      return node.next_timer();
    });
  }
};

struct SchedulerSetup {
  Nodes& nodes;
  std::span<ThreadContext> contexts;  ///< One for each thread.
  Time window;                        ///< Nothing that one node does reaches another sooner.
  std::uint64_t tie_salt;
  std::size_t least_to_share = 64;  ///< Fewer nodes in a window are not worth waking the other threads for.
};

/// Processes the nodes' events in time order.
class Scheduler {
 public:
  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  virtual ~Scheduler() = default;

  /// The node has a timer at this time.
  virtual void wake(NodeId node, Time time) = 0;
  /// No later than the next event.
  virtual Time next_time() const = 0;
  /// Processes every event before `limit`, a multiple of the window.
  virtual void advance(Time limit) = 0;
  /// Packets that it has taken from the inboxes' distant list and still holds.
  virtual std::int64_t packets_held() const = 0;
};

using MakeScheduler = std::function<std::unique_ptr<Scheduler>(const SchedulerSetup&)>;

/// Within one window no node can affect another, so all of a node's events are processed together, while its state is
/// in cache.
std::unique_ptr<Scheduler> make_windowed_scheduler(const SchedulerSetup& setup);

struct Scheduling {
  MakeScheduler make = make_windowed_scheduler;
  std::size_t threads = 1;
};

}  // namespace fabricsim
