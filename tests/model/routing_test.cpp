#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

const std::string permutation = R"(
topology: {kind: leaf-spine, leaves: 8, spines: 8, hosts_per_leaf: 8, link: {rate: 100Gbps}}
transport: {cc: none}
jobs: {all: {kind: permutation, size: 4MB}}
)";

/// A flow's bytes at line rate, and about 15 us of latency.
constexpr double unhindered_us = 4e6 * 4178 / 4096 * 80e-6 + 15;

/// By Bellman and Ford's method.
std::vector<int> distances_to(NodeId nic, const Topology& topology, const std::function<bool(PortId)>& works) {
  std::vector<int> distance(topology.nodes(), 100);
  distance[nic] = 0;
  for (NodeId round = 0; round < topology.switches(); ++round) {
    for (const PortId id : topology.switch_ports() | std::views::filter(works)) {
      const Port& port = topology.port(id);
      distance[port.node] = std::min(distance[port.node], distance[port.peer] + 1);
    }
  }
  return distance;
}

}  // namespace

TEST_CASE("a switch's next hops are all its ports that lead closer, with or without a dead cable") {
  for (const char* shape : {"topology={kind: fat-tree, k: 4}",
                            "topology={kind: multi-plane, planes: 2, leaves: 3, spines: 2, hosts_per_leaf: 2}"}) {
    const Study study = load_study(permutation, {shape});
    const Topology& topology = study.cases().front().experiment->topology();
    for (const PortId dead : {topology.port_id(0, 0), topology.port_id(topology.nodes() - 1, 0)}) {
      const Routes routes(topology, {dead});
      const auto works = [&](PortId id) { return id != dead && topology.port(id).opposite != dead; };
      for (NodeId nic = 0; nic < topology.nics(); ++nic) {
        const std::vector<int> distance = distances_to(nic, topology, works);
        std::size_t wrong = 0;
        for (const PortId id : topology.switch_ports()) {
          const Port& port = topology.port(id);
          const bool is_listed = std::ranges::count(routes.next_hops(port.node, nic), topology.index_of(id)) == 1;
          wrong += is_listed != (works(id) && distance[port.peer] < distance[port.node]) ? 1 : 0;
        }
        CHECK(wrong == 0);
      }
    }
  }
}

TEST_CASE("ECMP collides, and pinned routes do not") {
  const int seed = GENERATE(1, 2, 3);
  const std::string seeded = "seed=" + std::to_string(seed);
  CHECK(Trial(permutation, {seeded}).us() > 1.9 * unhindered_us);
  CHECK_THAT(Trial(permutation, {seeded, "routing=pinned"}).us(), near(unhindered_us, 0.02));
  CHECK_THAT(Trial(permutation, {seeded, "routing=pinned", "topology={kind: fat-tree, k: 8}"}).us(),
             near(unhindered_us, 0.04));
}

TEST_CASE("adaptive routing and spraying balance the load for a transport that takes packets in any order") {
  const std::string routing = GENERATE("adaptive", "spray");
  const Trial trial(permutation, {"routing=" + routing, "transport=infiniband"});
  CHECK(trial.us() < 1.25 * unhindered_us);
  CHECK(trial.result().retransmits == 0);
  CHECK(trial.total(&PortCounters::out_of_sequence) > 0);
}

TEST_CASE("the same reordering makes go-back-N resend, though nothing is lost") {
  const std::string routing = GENERATE("adaptive", "spray");
  const Trial trial(permutation, {"routing=" + routing, "jobs.all.size=1MB"});
  CHECK(trial.result().frames.dropped == 0);
  CHECK(trial.result().retransmits > trial.result().packets);
}

TEST_CASE("flowlets keep a busy flow in order, and start it on an idle port") {
  const Trial trial(permutation, {"routing={kind: adaptive, flowlet: 500us}", "jobs.all.shift=8"});
  CHECK(trial.total(&PortCounters::out_of_sequence) == 0);
  CHECK_THAT(trial.us(), near(unhindered_us, 0.02));
}

TEST_CASE("adaptive routing steers round a slow link, where spraying does not") {
  const auto time_with = [](const std::string& routing) {
    return Trial(two_hosts, {"topology={kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 1}", flow_size("10MB"),
                             "transport=infiniband", "routing=" + routing,
                             "faults.f={kind: degrade, where: leaf0->spine0, factor: 10%}"})
        .us();
  };
  const double line_rate_us = 10e6 * 4122 / 4096 * 80e-6;
  CHECK_THAT(time_with("adaptive"), near(line_rate_us, 0.03));
  CHECK_THAT(time_with("spray"), near(5 * line_rate_us, 0.06));
}

}  // namespace fabricsim
