#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

const std::string sixteen_hosts =
    "topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 4, link: {rate: 100Gbps}}\n";

std::vector<NodeId> senders_of(const JobResult& job) {
  std::vector<NodeId> senders;
  senders.reserve(job.flows.size());
  for (const FlowResult& flow : job.flows) senders.push_back(flow.from);
  return senders;
}

}  // namespace

TEST_CASE("placement orders the ranks, and a count takes hosts that no earlier job took") {
  const Trial trial(sixteen_hosts + R"(
nccl: {channels: 1}
jobs:
  listed: {kind: all-reduce, size: 1kB, hosts: [host5, host0]}
  packed: {kind: all-reduce, size: 1kB, hosts: 5}
  spread: {kind: all-reduce, size: 1kB, hosts: 4, placement: spread}
  random: {kind: all-reduce, size: 1kB, placement: random})");
  CHECK(senders_of(trial.job(0)) == std::vector<NodeId>{5, 0});
  CHECK(senders_of(trial.job(1)) == std::vector<NodeId>{1, 2, 3, 4, 6});
  CHECK(senders_of(trial.job(2)) == std::vector<NodeId>{7, 8, 12, 9});
  CHECK(trial.job(3).flows.size() == 16);
  CHECK(!std::ranges::is_sorted(senders_of(trial.job(3))));
}

TEST_CASE("in a permutation every host receives one flow, and none its own") {
  const Trial trial(sixteen_hosts +
                    "jobs: {random: {kind: permutation, size: 1}, shifted: {kind: permutation, size: 1, shift: 3}}");
  std::set<NodeId> receivers;
  for (const FlowResult& flow : trial.job(0).flows) CHECK((flow.to != flow.from && receivers.insert(flow.to).second));
  for (const FlowResult& flow : trial.job(1).flows) CHECK(flow.to == (flow.from + 3) % 16);
}

TEST_CASE("an incast's count means the highest-numbered other hosts") {
  CHECK(senders_of(Trial(sixteen_hosts + "jobs: {i: {kind: incast, size: 1, receiver: host14, senders: 3}}").job()) ==
        std::vector<NodeId>{12, 13, 15});
}

TEST_CASE("jobs and flows wait for their start time and for what they come after") {
  const Trial trial(sixteen_hosts + R"(
jobs:
  second:
    kind: flows
    after: first
    flows:
      - {from: host0, to: host1, size: 1MB, after: early}
      - {from: host2, to: host3, size: 1MB, start: 7us, name: early}
  first: {kind: permutation, size: 1kB, start: 1ms})");
  CHECK(trial.job(1).start == 1ms);
  CHECK(trial.job(0).start == trial.job(1).end);
  CHECK(trial.job(0).flows[1].start == *trial.job(0).start + 7us);
  CHECK(trial.job(0).flows[0].start == trial.job(0).flows[1].end);
}

TEST_CASE("a ring of one rank has nothing to send") {
  const Trial trial(sixteen_hosts + "jobs: {alone: {kind: all-reduce, size: 1MB, hosts: 1}}");
  CHECK(trial.time() == 0s);
  CHECK(trial.bytes() == 0);
}

TEST_CASE("background flows offer their load, with sizes from the distribution") {
  // Half are uniform up to 10 kB and half from there to 90 kB: 27.5 kB on average, and about 10,900 of them.
  const Trial trial(sixteen_hosts +
                    "jobs: {b: {kind: poisson, load: 30%, duration: 5ms, sizes: [[0, 0], [10kB, 50%], [90kB, 100%]]}}");
  const auto small =
      std::ranges::count_if(trial.job().flows, [](const FlowResult& flow) { return flow.delivered <= 10'000; });
  CHECK(trial.status() == "ok");
  CHECK_THAT(static_cast<double>(trial.bytes()), near(16 * 0.3 * 12.5e9 * 5e-3, 0.04));
  CHECK_THAT(static_cast<double>(small), near(10'909 / 2.0, 0.04));
}

TEST_CASE("a flow is split over its connection's QPs, which ECMP hashes apart") {
  const std::string across =
      sixteen_hosts + "jobs: {copy: {kind: flows, flows: [{from: host0, to: host15, size: 1MB}]}}";
  const auto spines_used = [&](const Changes& changes) {
    const Trial trial(across, changes);
    CHECK(trial.bytes() == 1'000'000);
    return std::ranges::count_if(std::array{"0", "1", "2", "3"}, [&](const char* spine) {
      return trial.port(std::string("leaf0->spine") + spine).tx_bytes > 0;
    });
  };
  CHECK(spines_used({}) == 1);
  CHECK(spines_used({"transport.qps=32"}) == 4);
  CHECK(spines_used({"transport={qps: 32, source_port: shared}"}) == 1);
  CHECK(spines_used({"transport={qps: 32, source_port: shared}", "routing={kind: ecmp, hash_qp: on}"}) == 4);
}

}  // namespace fabricsim
