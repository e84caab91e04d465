#include "support/catch.hpp"
#include "workload/graph/executor.hpp"

namespace fabricsim {
namespace {

/// A message arrives after 3 us and is acknowledged after 5; a collective ends 10 us after its last rank has joined.
class FixedDelays : public Network {
 public:
  ConnectionId connect(Connection connection) override {
    connections_.push_back(std::move(connection));
    return static_cast<ConnectionId>(connections_.size() - 1);
  }
  void send(ConnectionId id, Bytes /*size*/) override {
    after(3us, connections_[id].on_arrived);
    after(5us, connections_[id].on_acknowledged);
  }
  void connect_peers(const PeerConnections& /*peers*/) override {}
  std::shared_ptr<Operation> begin(const Plan& plan, Operation::OnDone on_done) override {
    return std::make_shared<Barrier>(*this, plan.ranks, std::move(on_done));
  }
  Time compute(std::span<const GpuId> /*gpus*/, Time start, Time work) override { return start + work; }
  Time now() const override { return now_; }
  void after(Time delay, std::function<void()> action) override { events_.emplace(now_ + delay, std::move(action)); }
  void finish() override { end_ = now_; }

  /// When the graph finished, if it did.
  std::optional<Time> run() {
    while (!events_.empty()) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    return end_;
  }

 private:
  struct Barrier : Operation {
    Barrier(Network& its_network, Rank its_ranks, OnDone its_on_done)
        : network(its_network), ranks(its_ranks), on_done(std::move(its_on_done)) {}

    void join(Rank /*rank*/) override {
      if (++joined < ranks) return;
      for (Rank rank = 0; rank < ranks; ++rank) network.after(10us, [rank, done = on_done] { done(rank); });
    }

    Network& network;
    Rank ranks;
    OnDone on_done;
    Rank joined = 0;
  };

  std::vector<Connection> connections_;
  std::multimap<Time, std::function<void()>> events_;
  Time now_{};
  std::optional<Time> end_;
};

std::optional<Time> time_of_graph(const Graph& graph) {
  FixedDelays network;
  const Executor executor(graph, network);
  return network.run();
}

Graph::Group group_of(std::vector<Graph::WorkerId> members) {
  const Plan plan{{}, static_cast<Rank>(members.size())};
  return {.members = std::move(members), .operations = {{Collective::all_reduce, 1}}, .plans = {{plan}}};
}

TEST_CASE("a worker's streams run side by side, and its signals are its own") {
  Graph graph;
  graph.templates = {{node::Compute{7us}, node::Signal{0}, node::Compute{1us}},
                     {node::Compute{2us}, node::Await{0}, node::Compute{4us}},
                     {node::Signal{0}}};
  graph.workers = {{.first_signal = 0}, {.first_signal = 1}};
  graph.streams = {{0, 0}, {0, 1}, {1, 2}, {1, 1}};
  graph.signals = 2;
  // The first worker's second stream waits until 7 us, although the other worker signalled at once.
  CHECK(time_of_graph(graph) == 11us);
  graph.steps = 3;
  CHECK(time_of_graph(graph) == 33us);
}

TEST_CASE("collectives on overlapping groups wait for their last member, and those of one group go in order") {
  Graph graph;
  graph.templates = {{node::Launch{0, 0}, node::Launch{0, 0}, node::Wait{0, 1}, node::Compute{30us}},
                     {node::Compute{4us}, node::Launch{0, 0}, node::Launch{0, 0}, node::Wait{0}, node::Launch{1, 0}},
                     {node::Launch{0, 0}, node::Wait{0}, node::Compute{20us}}};
  graph.workers = {{.groups = {0}}, {.groups = {0, 1}}, {.groups = {1}}};
  graph.groups = {group_of({0, 1}), group_of({1, 2})};
  graph.streams = {{0, 0}, {1, 1}, {2, 2}};
  // The first group's two end at 14 and 24 us, and the second's at 34. Worker 0 ends at 44, and worker 2 at 54.
  CHECK(time_of_graph(graph) == 54us);
  graph.templates[2].pop_back();
  CHECK(time_of_graph(graph) == 44us);
}

TEST_CASE("a receive ends when the message arrives, and a send when it is acknowledged") {
  Graph graph;
  graph.templates = {{node::Sleep{1us}, node::Send{0}}, {node::Receive{0}, node::Compute{10us}}};
  graph.workers.resize(2);
  graph.streams = {{0, 0}, {1, 1}};
  graph.messages = {{.from = 0, .to = 1, .size = 1, .inbox = 0}};
  graph.inboxes = 1;
  CHECK(time_of_graph(graph) == 14us);
  graph.templates[1].pop_back();
  graph.iterations = 2;
  CHECK(time_of_graph(graph) == 12us);
  graph.templates[1].emplace_back(node::Receive{0});
  CHECK(time_of_graph(graph) == std::nullopt);
}

}  // namespace
}  // namespace fabricsim
