#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

const std::string four_to_one = R"(
topology: {kind: single-switch, hosts: 6, link: {rate: 100Gbps, delay: 1us}}
switch: {latency: 0, buffer: 4MB}
transport: {cc: none}
jobs: {incast: {kind: incast, senders: 4, size: 10MB}}
)";

const std::string storm = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 4, link: {rate: 100Gbps}, uplink: {rate: 400Gbps}}
switch: {buffer: 4MB}
jobs:
  stuck: {kind: flows, flows: [{from: host0, to: host4, size: 10MB}]}
  victim: {kind: flows, start: 1ms, flows: [{from: host1, to: host5, size: 10MB}]}
  other: {kind: flows, start: 1ms, class: 5, flows: [{from: host2, to: host6, size: 10MB}]}
faults: {storm: {kind: pause-storm, where: host4}}
)";

const std::string ring_of_switches = R"(
topology: switch-ring
switch: {buffer: 2MB}
transport: {cc: none}
jobs: {shift: {kind: permutation, shift: 2, size: 5MB}}
)";

}  // namespace

TEST_CASE("under PFC each of n ports holds alpha P / (1 + n alpha), nothing drops, and the bottleneck never idles") {
  const Trial trial(four_to_one, {"switch.pfc={alpha: 0.25, headroom: 50kB, reserve: 0}"});
  const double pool = 4e6 - 6 * 50e3;
  const auto peak = static_cast<double>(trial.port("switch0->host0").peak_queue);
  CHECK(peak >= 4 * 0.25 * pool / 2 - 4 * 4178);
  CHECK(peak <= 4 * (0.25 * pool / 2 + 50e3));
  CHECK(trial.total(&PortCounters::drops_buffer) == 0);
  CHECK(trial.total(&PortCounters::tx_pause) == trial.total(&PortCounters::rx_pause));
  CHECK_THAT(trial.gbps(), near(100.0 * 4096 / 4178, 0.003));
}

TEST_CASE("without PFC a lone queue drops at alpha B / (1 + alpha), or at its limit") {
  const Changes lossy{"switch.pfc=off", "switch.alpha=3", "stop=1ms"};
  const Trial trial(four_to_one, lossy);
  CHECK_THAT(static_cast<double>(trial.port("switch0->host0").peak_queue), near(3e6, 0.005));
  CHECK(trial.total(&PortCounters::drops_buffer) > 0);
  CHECK(trial.total(&PortCounters::pauses) == 0);
  const Trial limited(four_to_one, {lossy[0], lossy[2], "switch.at={switch0--host0: {queue_limit: 500kB}}"});
  CHECK_THAT(static_cast<double>(limited.port("switch0->host0").peak_queue), near(500e3, 0.01));
}

TEST_CASE("RED marks nothing below kmin, everything above kmax, and in proportion between") {
  // PFC holds the queue near P / 3 = 1.25 MB for most of the run.
  const auto marked_share = [](const std::string& ecn) {
    const Trial trial(four_to_one, {"jobs.incast.size=100MB", "switch.ecn=" + ecn});
    return static_cast<double>(trial.total(&PortCounters::ecn_marked)) / static_cast<double>(trial.result().packets);
  };
  CHECK(marked_share("{kmin: 2MB, kmax: 3MB}") == 0);
  CHECK(marked_share("off") == 0);
  CHECK_THAT(marked_share("{kmin: 10kB, kmax: 20kB, pmax: 1%}"), near(1, 0.01));
  CHECK_THAT(marked_share("{kmin: 0, kmax: 2.5MB, pmax: 40%}"), near(0.2, 0.08));
  CHECK_THAT(marked_share("{kmin: 0, kmax: 2.5MB, pmax: 40%, mark: enqueue}"), near(0.2, 0.08));
}

TEST_CASE("ACKs overtake a full data queue") {
  // The reply to host0 crosses the incast's queue of about 100 us, and waits for one frame at most.
  const Trial trial(four_to_one, {"jobs.ping={kind: flows, start: 1ms, flows: [{from: host0, to: host1, size: 1}]}"});
  CHECK(trial.us(1) < 5.1 + 0.34);
}

TEST_CASE("too little headroom for a long cable drops packets, and the warning names an amount that does not") {
  // 100 Gb/s for 2 x 50 us, three frames and a pause.
  const Bytes needed = 1'250'000 + 3 * 4194 + 84;
  Changes changes{"topology.link.delay=50us", "switch.buffer=10MB", "switch.pfc.headroom=600kB"};
  const Trial starved(four_to_one, changes);
  CHECK(starved.total(&PortCounters::drops_buffer) > 0);
  CHECK_THAT(starved.study().warnings().at(0), contains("needs " + std::to_string(needed) + " bytes"));
  changes.back() = "switch.pfc.headroom=" + std::to_string(needed);
  const Trial enough(four_to_one, changes);
  CHECK(enough.total(&PortCounters::drops_buffer) == 0);
  CHECK(enough.study().warnings().empty());
}

TEST_CASE("a setting or fault that cannot act is warned of") {
  const auto warning = [](const Changes& changes) { return load_study(four_to_one, changes).warnings().at(0); };
  CHECK_THAT(warning({"switch.trimming=on"}), contains("every class is lossless"));
  CHECK_THAT(warning({"transport=infiniband", "switch.pfc=on"}), contains("switch.pfc has no effect"));
  CHECK_THAT(warning({"transport={kind: uet, cc: dcqcn}"}), contains("never mark"));
  CHECK_THAT(warning({"transport=metaroce", "faults.f={kind: pause-storm, where: host0}"}),
             contains("needs a lossless class"));
}

TEST_CASE("each class is lossless or lossy on its own, and they take turns on a link") {
  const Trial trial(four_to_one, {"jobs.incast.senders=[host1, host2]",
                                  "jobs.lossy={kind: incast, senders: [host3, host4], size: 10MB, class: 0}",
                                  "switch.pfc={classes: [3]}", "stop=1ms"});
  CHECK(trial.port("host1->switch0").pauses > 0);
  CHECK(trial.port("host3->switch0").pauses == 0);
  CHECK(trial.port("switch0->host0").drops_buffer > 0);
  CHECK_THAT(static_cast<double>(trial.bytes(0)), near(12.5e6 / 2 * 4096 / 4178, 0.01));
}

TEST_CASE("a pause is renewed halfway through its quanta, and expires if the renewal cannot arrive") {
  // 10,000 quanta are 51.2 us at 100 Gb/s.
  Changes changes{"switch.pfc={quanta: 10000}", "faults.storm={kind: pause-storm, where: host1, end: 1ms}"};
  const Trial renewed(two_hosts, changes);
  CHECK(renewed.port("switch0->host1").pauses == 1);
  CHECK(renewed.port("switch0->host1").rx_pause == 40);
  CHECK(renewed.port("switch0->host1").paused == 1ms);
  changes.emplace_back("faults.cut={kind: down, where: host1->switch0, start: 10us, end: 2ms, reroute: never}");
  CHECK(Trial(two_hosts, changes).port("switch0->host1").paused == 51'200ns);
}

TEST_CASE("a long pause that begins just after a slow link recovers does not lapse") {
  const std::string start = GENERATE("102us", "105us", "110us", "120us");
  const Trial trial(four_to_one, {"switch={buffer: 500kB, pfc: {quanta: 2000}}",
                                  "faults.slow={kind: degrade, where: host*, factor: 10%, end: 100us}",
                                  "faults.storm={kind: pause-storm, where: host0, end: 300us, start: " + start + "}"});
  CHECK(trial.total(&PortCounters::drops_buffer) == 0);
}

TEST_CASE("a storm spreads to hosts that never talk to the stuck NIC, and stays within its class") {
  const Trial trial(storm);
  CHECK(trial.status(0) == "failed");
  CHECK(trial.status(1) == "failed");
  CHECK(trial.port("host1->leaf0").paused > 25ms);
  CHECK(trial.port("host2->leaf0").pauses == 0);
  CHECK(trial.gbps(2) > 95);
}

TEST_CASE("the watchdog ends a storm for its victims, at the price of drops") {
  const Trial trial(storm, {"switch.pfc.watchdog=on"});
  CHECK(trial.status(0) == "failed");
  CHECK(trial.us(1) < 32'000);
  CHECK(trial.total(&PortCounters::drops_watchdog) > 0);
  CHECK(Trial(storm, {"switch.pfc.watchdog=500us"}).us(1) < 2000);
}

TEST_CASE("a cyclic buffer dependency is warned of, deadlocks, and is reported with its ports") {
  const std::string transport = GENERATE("rocev2", "infiniband");
  const Trial trial(ring_of_switches, {"transport=" + transport});
  CHECK_THAT(trial.study().warnings().at(0), contains("deadlock"));
  CHECK(trial.status() == "deadlock");
  for (const char* port : {"s0->s1", "s1->s2", "s2->s3", "s3->s4", "s4->s0"}) {
    CHECK_THAT(trial.job().detail, contains(port));
  }
  CHECK(Trial(ring_of_switches, {"transport=" + transport, "stop=2ms"}).status() == "deadlock");
}

TEST_CASE("the same ring finishes under MetaRoCE, or with a watchdog") {
  const Trial lossy(ring_of_switches, {"transport=metaroce"});
  CHECK(lossy.status() == "ok");
  CHECK(lossy.study().warnings().empty());
  const Trial watched(ring_of_switches, {"switch.pfc.watchdog=on"});
  CHECK(watched.status() == "ok");
  CHECK(watched.total(&PortCounters::drops_watchdog) > 0);
}

TEST_CASE("a detour after failures can deadlock a Clos, and that is warned of too") {
  const Trial trial(R"(
topology: {kind: leaf-spine, leaves: 5, spines: 5, hosts_per_leaf: 1, link: {rate: 100Gbps}}
switch: {buffer: 2MB}
transport: {cc: none}
jobs: {shift: {kind: permutation, shift: 2, size: 5MB}}
faults:
  cuts:
    kind: down
    reroute: 0
    where: [leaf0--spine2..4, leaf1--spine3..4, leaf1--spine0, leaf2--spine4, leaf2--spine0..1, leaf3--spine0..2, leaf4--spine1..3])");
  CHECK_THAT(trial.study().warnings().at(0), contains("after the reroute"));
  CHECK(trial.status() == "deadlock");
}

}  // namespace fabricsim
