// Flows as a graph: each is a stream of its sender's, which waits for what the flow waits for and then sends it.

#include "workload/flow_traffic.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/cycles.hpp"
#include "workload/graph/executor.hpp"
#include "workload/graph/graph_traffic.hpp"

namespace fabricsim {
namespace {

/// The first streams are the flows', in order. The first signals are their ends, and the named ones follow.
Graph graph_of(const std::vector<Flow>& flows) {
  Graph graph;
  const auto count = static_cast<std::uint32_t>(flows.size());
  const auto named = [&](Flow::Signal signal) {
    graph.signals = std::max(graph.signals, count + signal + 1);
    return count + signal;
  };
  std::unordered_map<NodeId, Graph::WorkerId> worker_at;
  const auto add_stream = [&](NodeId nic, std::vector<Graph::Node> nodes) {
    const Graph::WorkerId worker = worker_at.try_emplace(nic, worker_at.size()).first->second;
    graph.streams.push_back({worker, static_cast<std::uint32_t>(graph.templates.size())});
    graph.templates.push_back(std::move(nodes));
  };

  graph.signals = count;
  graph.messages.reserve(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    const Flow& flow = flows[index];
    graph.messages.push_back({flow.from, flow.to, flow.size, flow.name, flow.key, flow.from_gpu, flow.to_gpu});
    std::vector<Graph::Node> nodes;
    if (flow.start > 0s) nodes.emplace_back(node::Sleep{flow.start});
    for (const std::uint32_t earlier : flow.after) nodes.emplace_back(node::Await{earlier});
    if (flow.awaits != Flow::no_signal) nodes.emplace_back(node::Await{named(flow.awaits), flow.times});
    nodes.insert(nodes.end(), {node::Send{index}, node::Signal{index}});
    if (flow.on_end != Flow::no_signal) nodes.emplace_back(node::Signal{named(flow.on_end)});
    add_stream(flow.from, std::move(nodes));
  }
  for (std::uint32_t index = 0; index < count; ++index) {
    if (flows[index].on_arrival == Flow::no_signal) continue;
    graph.messages[index].inbox = graph.inboxes++;
    add_stream(flows[index].to,
               {node::Receive{graph.messages[index].inbox}, node::Signal{named(flows[index].on_arrival)}});
  }
  graph.workers.resize(worker_at.size());
  return graph;
}

/// Delivers every message at once, to show which flows would start at all.
class InstantNetwork : public Network {
 public:
  ConnectionId connect(Connection connection) override {
    connections_.push_back(std::move(connection));
    return static_cast<ConnectionId>(connections_.size() - 1);
  }
  void send(ConnectionId id, Bytes /*size*/) override {
    events_.insert(events_.end(), {connections_[id].on_arrived, connections_[id].on_acknowledged});
  }
  void connect_peers(const PeerConnections& /*peers*/) override {}
  std::shared_ptr<Operation> begin(const Plan& /*plan*/, Operation::OnDone /*on_done*/) override { return nullptr; }
  Time compute(std::span<const GpuId> /*gpus*/, Time start, Time /*work*/) override { return start; }
  Time now() const override { return never; }  // So that no sleep can take any longer.
  void after(Time /*delay*/, std::function<void()> action) override { events_.push_back(std::move(action)); }
  void finish() override {}

  void run() {
    for (; !events_.empty(); events_.pop_front()) events_.front()();
  }

 private:
  std::vector<Connection> connections_;
  std::deque<std::function<void()>> events_;
};

void refuse_cycles(const std::vector<Flow>& flows) {
  std::vector<Wait> waits;
  for (std::uint32_t index = 0; index < flows.size(); ++index) {
    for (const std::uint32_t earlier : flows[index].after) waits.emplace_back(index, earlier);
  }
  const auto cycle = find_cycle(waits);
  if (cycle.empty()) return;
  std::vector<std::string> names;
  std::ranges::transform(cycle, std::back_inserter(names), [&](std::uint32_t index) { return flows[index].name; });
  throw InputError(flows[cycle.front()].key + ".after",
                   "these flows wait for each other in a cycle: " + join(names, ", "));
}

}  // namespace

std::vector<std::uint32_t> flows_that_never_start(const std::vector<Flow>& flows) {
  const Graph graph = graph_of(flows);
  InstantNetwork network;
  Executor executor(graph, network);
  network.run();
  std::vector<std::uint32_t> waiting;
  for (std::uint32_t index = 0; index < flows.size(); ++index) {
    if (executor.is_blocked(index)) waiting.push_back(index);
  }
  return waiting;
}

std::unique_ptr<Traffic> make_flow_traffic(std::vector<Flow> flows) {
  refuse_cycles(flows);
  const auto awaits_signal = [](const Flow& flow) { return flow.awaits != Flow::no_signal; };
  if (std::ranges::any_of(flows, awaits_signal)) {
    for (const std::uint32_t index : flows_that_never_start(flows)) {
      if (!awaits_signal(flows[index])) continue;
      throw InputError(flows[index].key + ".awaits",
                       "this flow would never start: the flows that can start do not raise the signal often enough");
    }
  }
  return make_graph_traffic(graph_of(flows), {.description = counted(flows.size(), "flow")});
}

}  // namespace fabricsim
