#include <algorithm>

#include "core/thread_pool.hpp"
#include "fabric/arrival_sorter.hpp"
#include "fabric/scheduler.hpp"

namespace fabricsim {
namespace {

class WindowedScheduler : public Scheduler {
 public:
  explicit WindowedScheduler(const SchedulerSetup& setup)
      : nodes_(setup.nodes),
        window_(setup.window),
        least_to_share_(setup.least_to_share),
        queues_(setup.contexts.size()),
        alarms_set_(nodes_.size(), never),
        pool_(setup.contexts.size()) {
    for (ThreadContext& context : setup.contexts) {
      context.inboxes.open({});
      workers_.push_back({context, {setup.window, setup.tie_salt}});
    }
  }

  void wake(NodeId node, Time time) override {
    note_timer(workers_.front(), node, time);
    collect_distant_events(workers_.front());
  }

  Time next_time() const override {
    Time next = std::min(alarms_.empty() ? never : alarms_.top().time, distant_.empty() ? never : distant_.top().time);
    for (const Worker& worker : workers_) next = std::min(next, worker.context.inboxes.first_due());
    return next;
  }

  void advance(Time limit) override {
    for (Time next = next_time(); next < limit; next = next_time()) process_window(next - next % window_);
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
  using MinHeap = std::priority_queue<T, std::vector<T>, Later>;

  struct alignas(64) Worker {
    ThreadContext& context;
    ArrivalSorter sorter;
    std::vector<Alarm> alarms{};
  };

  struct alignas(64) WorkQueue {
    std::vector<NodeId> nodes;
    std::atomic<std::int64_t> left = 0;  ///< Those that no thread has taken yet.
  };

  void process_window(Time start) {
    open(start);
    Inboxes& first = workers_.front().context.inboxes;
    for (Worker& other : workers_ | std::views::drop(1)) first.take_over_due(other.context.inboxes);
    first.take_due(due_);
    if (workers_.size() > 1 && due_.size() >= least_to_share_) {
      process_in_parallel(start);
    } else {
      process(workers_.front(), due_, start);
    }
    for (Worker& worker : workers_) collect_distant_events(worker);
  }

  void open(Time start) {
    for (Worker& worker : workers_) worker.context.inboxes.open(start);
    Inboxes& inboxes = workers_.front().context.inboxes;
    for (; !alarms_.empty() && inboxes.is_open(alarms_.top().time); alarms_.pop()) {
      const Alarm& alarm = alarms_.top();
      inboxes.wake(alarm.node, alarm.time);
      if (alarms_set_[alarm.node] == alarm.time) alarms_set_[alarm.node] = never;
    }
    for (; !distant_.empty() && inboxes.is_open(distant_.top().time); distant_.pop()) {
      inboxes.send(distant_.top().node, distant_.top().time, distant_.top().packet);
    }
  }

  /// Work stealing: a node mostly stays with one thread, and so in one cache, but a thread that is done takes from the
  /// others' queues. The switches go first, so that the last slices are light ones.
  void process_in_parallel(Time start) {
    constexpr NodeId neighbours = 8;
    constexpr std::int64_t slices_each = 16;
    for (WorkQueue& queue : queues_) queue.nodes.clear();
    for (const NodeId node : due_) {
      queues_[node / neighbours % static_cast<NodeId>(queues_.size())].nodes.push_back(node);
    }
    for (WorkQueue& queue : queues_) queue.left = std::ssize(queue.nodes);
    pool_.run([&](std::size_t thread) {
      for (std::size_t turn = 0; turn < queues_.size(); ++turn) {
        WorkQueue& queue = queues_[(thread + turn) % queues_.size()];
        const auto first = queue.nodes.begin();
        const std::int64_t length = std::ssize(queue.nodes) / slices_each + 1;
        for (std::int64_t end = 0; (end = queue.left.fetch_sub(length)) > 0;) {
          process(workers_[thread], {first + std::max<std::int64_t>(0, end - length), first + end}, start);
        }
      }
    });
  }

  void process(Worker& worker, std::span<const NodeId> nodes, Time start) {
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      const NodeId node = nodes[at];
      for (const Worker& sender : workers_) {
        if (at + 1 < nodes.size()) sender.context.inboxes.prefetch(nodes[at + 1]);
        if (at + 4 < nodes.size()) sender.context.inboxes.prefetch_address(nodes[at + 4], start);
      }
      for (Worker& sender : workers_) {
        worker.sorter.gather(sender.context.inboxes.take(node), start, worker.context.inboxes);
      }
      note_timer(worker, node, nodes_.process(node, worker.sorter.sort(start), start + window_, worker.context));
    }
  }

  void note_timer(Worker& worker, NodeId node, Time time) {
    if (worker.context.inboxes.is_open(time)) {
      worker.context.inboxes.wake(node, time);
    } else if (time < alarms_set_[node]) {
      alarms_set_[node] = time;
      worker.alarms.push_back({time, node});
    }
  }

  void collect_distant_events(Worker& worker) {
    for (const Alarm& alarm : worker.alarms) alarms_.push(alarm);
    worker.alarms.clear();
    for (const Inboxes::Distant& packet : worker.context.inboxes.distant()) distant_.push(packet);
    worker.context.inboxes.distant().clear();
  }

  Nodes& nodes_;
  Time window_;
  std::size_t least_to_share_;
  std::vector<Worker> workers_;
  std::vector<WorkQueue> queues_;
  std::vector<NodeId> due_;
  MinHeap<Alarm> alarms_;         ///< Timers beyond the open windows.
  std::vector<Time> alarms_set_;  ///< Each node's earliest alarm, after which it will say when it next wants waking.
  MinHeap<Inboxes::Distant> distant_;
  ThreadPool pool_;
};

}  // namespace

std::unique_ptr<Scheduler> make_windowed_scheduler(const SchedulerSetup& setup) {
  return std::make_unique<WindowedScheduler>(setup);
}

}  // namespace fabricsim
