#include "experiment/flow_doubts.hpp"
#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

const std::string four_a_leaf = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 4, hosts_per_leaf: 4, link: {rate: 100Gbps}}
transport: {kind: rocev2, cc: none}
jobs: {copy: {kind: permutation, shift: 4, size: 10MB}}
fidelity: flow
)";

/// 10 MB in 2,442 packets with 82 B of headers, at 100 Gb/s.
constexpr double line_us = (10e6 + 2442 * 82) * 8 / 100e3;

TEST_CASE("a lone flow takes the same time at both fidelities") {
  for (const std::string& transport : all_transports) {
    for (const char* size : {"1", "409600", "100MB"}) {
      INFO(transport << " " << size);
      const Changes changes{"transport=" + transport, flow_size(size)};
      CHECK_THAT(Trial(two_hosts + "fidelity: flow", changes).us(), near(Trial(two_hosts, changes).us(), 0.02));
    }
  }
}

TEST_CASE("a seed makes the same flows collide at both fidelities") {
  for (const char* seed : {"seed=1", "seed=2", "seed=3"}) {
    const Trial flow(four_a_leaf, {seed});
    const Trial packet(four_a_leaf, {seed, "fidelity=packet"});
    for (const char* port : {"leaf0->spine0", "leaf0->spine1", "leaf1->spine2"}) {
      CHECK(std::abs(flow.port(port).tx_bytes - packet.port(port).tx_bytes) < 200'000);  // The ACKs.
    }
    CHECK_THAT(flow.us(), near(packet.us(), 0.03));
  }
  for (const char* routing : {"routing=pinned", "routing=spray"}) {
    CHECK_THAT(Trial(four_a_leaf, {routing, "transport=infiniband"}).us(), near(line_us, 0.02));
  }
}

TEST_CASE("at flow fidelity a fault acts only while it lasts") {
  // At half rate for 400 us, it falls 200 us behind.
  const Changes alone{flow_size("10MB"), "fidelity=flow", "transport.cc=none"};
  Changes slowed = alone;
  slowed.emplace_back("faults.slow={kind: degrade, where: host1, factor: 50%, start: 100us, end: 500us}");
  CHECK_THAT(Trial(two_hosts, slowed).us() - Trial(two_hosts, alone).us(), near(200, 0.01));
}

TEST_CASE("at flow fidelity a timer outlasts the loss that started it") {
  const Trial trial(two_hosts, {flow_size("10MB"), "fidelity=flow", "transport.timeout=1s",
                                "faults.blip={kind: loss, where: host1, rate: 100%, start: 100us, end: 1ms}"});
  CHECK_THAT(trial.us(), near(1e6, 0.01));
}

TEST_CASE("at flow fidelity spraying gets round one dead spine, but not round all") {
  for (const char* transport : {"transport=metaroce", "transport=uet"}) {
    const Changes changes{transport, "jobs.copy={kind: flows, flows: [{from: host0, to: host4, size: 100MB}]}"};
    const auto with = [&](const char* fault) { return Trial(four_a_leaf, {changes[0], changes[1], fault}); };
    CHECK(with("faults.hole={kind: loss, where: spine0, rate: 100%}").us() < 2 * 10 * line_us);
    CHECK(with("faults.hole={kind: loss, where: spine*, rate: 100%}").status() == "failed");
  }
}

TEST_CASE("at flow fidelity a spine that is down throughout is routed round") {
  // Four flows share the one spine that is left.
  const Trial trial(four_a_leaf, {"topology.spines=2", "faults.dead={kind: down, where: spine0, reroute: 0}"});
  CHECK(trial.port("leaf0->spine0").tx_bytes == 0);
  CHECK_THAT(trial.us(), near(4 * line_us, 0.02));
}

TEST_CASE("flow fidelity finds timeouts that are too rare for its random probe") {
  // Go-back-N waits out its timer if it loses a NAK or a resent packet: 2p^2 = 8e-8 for each of 2.4e8 packets.
  const double timeouts = median_over_seeds(
      9, two_hosts, {flow_size("1000GB"), "fidelity=flow", "faults.loss={kind: loss, where: host*, rate: 0.02%}"},
      [](const Trial& trial) { return static_cast<double>(trial.result().timeouts); });
  CHECK_THAT(timeouts, near(8e-8 * 1e12 / 4096, 0.25));
}

TEST_CASE("at flow fidelity every run ends with a verdict") {
  for (const char* job : {"jobs.copy.kind=permutation", "jobs.copy.kind=all-reduce"}) {
    const Trial lost(four_a_leaf, {job, "faults.dead={kind: loss, where: host5, rate: 100%}"});
    CHECK(lost.status() == "failed");
    CHECK_THAT(lost.job().detail, contains("ran out of retries"));
    CHECK(Trial(four_a_leaf, {job, "faults.dead={kind: down, where: leaf1, reroute: 0}"}).status() == "failed");
  }
  const Trial stopped(two_hosts, {flow_size("10MB"), "fidelity=flow", "stop=400us"});
  CHECK(stopped.status() == "unfinished");
  CHECK_THAT(static_cast<double>(stopped.bytes()), near(10e6 * 400 / line_us, 0.01));
}

TEST_CASE("flow fidelity names what it cannot represent") {
  CHECK_THAT(refusal_of(four_a_leaf, {"faults.storm={kind: pause-storm, where: host0}"}), contains("pause-storm"));
  CHECK(refusal_of(four_a_leaf, {"faults.cut={kind: down, where: spine0, start: 1ms}"}).empty());
  CHECK_THAT(refusal_of(four_a_leaf + "sweep: {switch.ecn.kmin: [1kB, 1MB]}"), contains("switch.ecn.kmin"));
  CHECK_THAT(load_study(four_a_leaf, {"switch.pfc.alpha=1"}).warnings().at(0), contains("switch.pfc.alpha"));
}

TEST_CASE("what flow fidelity cannot be trusted with is known before a run") {
  const auto doubt = [](const Changes& changes) {
    const Study study = load_study(two_hosts, changes);
    return doubt_about_flow(*study.cases().front().experiment, study.cases().front().workload).value_or("none");
  };
  const char* const outage = "faults.cut={kind: down, where: host1, start: 10us, end: 20us}";
  CHECK(doubt({}) == "none");
  CHECK(doubt({outage}) == "none");
  CHECK(doubt({"faults.bad={kind: loss, where: host1, rate: 0.1%}"}) == "none");
  CHECK(doubt({"jobs.next={kind: permutation, size: 1MB, after: copy}"}) == "none");
  CHECK_THAT(doubt({"jobs.other={kind: permutation, size: 1MB}"}), contains("'copy' and 'other'"));
  CHECK_THAT(doubt({outage, "transport=metaroce"}), contains("black hole of faults.cut"));
  CHECK_THAT(doubt({"faults.flap={kind: down, where: host1, period: 1ms, duration: 10us}"}), contains("go-back-N"));
  CHECK_THAT(doubt({"faults.bad={kind: loss, where: host1, rate: 5%}"}), contains("over 0.5%"));
  CHECK_THAT(doubt({"faults.storm={kind: pause-storm, where: host0}"}), contains("cannot represent faults.storm"));
  CHECK_THAT(doubt({"switch.ecn.kmin=100kB"}), contains("cannot represent switch.ecn.kmin"));
}

TEST_CASE("auto takes packets when they are affordable, or when flows could not show what is asked") {
  const auto chosen = [](const Changes& changes) { return load_study(two_hosts, changes).describe_fidelity(); };
  CHECK(chosen({}) == "packet");
  CHECK(chosen({flow_size("10TB")}) == "flow");
  CHECK(chosen({flow_size("10TB"), "switch.ecn.kmin=100kB"}) == "packet");
}

}  // namespace
}  // namespace fabricsim
