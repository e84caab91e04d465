#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

const std::string wide_incast = R"(
topology: {kind: single-switch, hosts: 33, link: {rate: 100Gbps, delay: 1us}}
jobs: {incast: {kind: incast, size: 1MB}}
)";

}  // namespace

TEST_CASE("InfiniBand never drops for lack of buffer, at any cable length") {
  const std::string delay = GENERATE("0", "1us", "100us", "1ms");
  const Trial trial(
      wide_incast, {"transport={kind: infiniband, timeout: 10s}", "switch.buffer=1MB", "topology.link.delay=" + delay});
  CHECK(trial.status() == "ok");
  CHECK(trial.result().frames.dropped == 0);
  CHECK(trial.total(&PortCounters::pauses) == 0);
  CHECK(trial.port("switch0->host0").peak_queue <= 1'000'000);
}

TEST_CASE("InfiniBand runs at its credits per round trip when they cover less than one") {
  Changes changes{flow_size("50MB"), "transport=infiniband", "topology.link.delay=100us"};
  CHECK_THAT(Trial(two_hosts, changes).us(), near(50e6 * 4122 / 4096 * 80e-6 + 400, 0.01));
  changes.emplace_back("switch.credits=500kB");
  const Trial starved(two_hosts, changes);
  CHECK_THAT(starved.gbps(), near(500e3 * 8e-3 / 200, 0.06));
  CHECK_THAT(starved.study().warnings().at(0), contains("credits cover less than a round trip"));
}

TEST_CASE("InfiniBand's credits survive lost packets and a cable that was down") {
  const Trial trial(two_hosts, {flow_size("20MB"), "transport=infiniband", "switch.credits=20kB",
                                "faults.a={kind: loss, where: switch0, rate: 2%}",
                                "faults.b={kind: down, where: switch0, start: 100us, end: 200us}"});
  CHECK(trial.status() == "ok");
}

TEST_CASE("TCP pays its stack's latency twice, and one connection is held to one core's rate") {
  CHECK(Trial(two_hosts, {"transport=tcp", flow_size("10")}).time() == 5us + 2 * 12us + Time{80} * 2 * (100 + 90));
  CHECK_THAT(Trial(two_hosts, {"transport=tcp", flow_size("200MB")}).gbps(), near(42.0 * 4096 / 4186, 0.01));
  CHECK_THAT(Trial(two_hosts, {"transport={kind: tcp, qps: 4}", flow_size("200MB")}).gbps(),
             near(100.0 * 4096 / 4186, 0.02));
}

TEST_CASE("TCP collapses in an incast with shallow buffers and a long minimum timeout") {
  const std::string cc = GENERATE("cubic", "dctcp");
  const auto time_with = [&](const std::string& buffer, const std::string& timeout) {
    return Trial(wide_incast,
                 {"transport={kind: tcp, cc: " + cc + ", timeout: " + timeout + "}", "switch.buffer=" + buffer})
        .us();
  };
  const double ideal_us = 32e6 * 4186 / 4096 * 80e-6;
  CHECK(time_with("256kB", "200ms") > 200'000);
  CHECK(time_with("256kB", "200us") < 2 * ideal_us);
  CHECK_THAT(time_with("128MB", "200ms"), near(ideal_us, 0.05));
}

TEST_CASE("TCP's tail probe mends a lost last packet without a timeout") {
  const Trial trial(two_hosts,
                    {"transport={kind: tcp, tail_probe: 2ms}", "faults.f={kind: loss, where: host1, nth: 100}"});
  CHECK(trial.result().timeouts == 0);
  CHECK_THAT(trial.us(), near(2150, 0.05));
}

TEST_CASE("IRN resends about one packet per loss, where go-back-N resends a window") {
  const auto resends_per_loss = [](const std::string& transport) {
    const Trial trial(two_hosts, {flow_size("400MB"), "topology.link.delay=5us", "transport=" + transport,
                                  "faults.f={kind: loss, where: host1, every_nth: 1000}"});
    return static_cast<double>(trial.result().retransmits) /
           static_cast<double>(trial.total(&PortCounters::drops_fault));
  };
  CHECK_THAT(resends_per_loss("irn"), near(1, 0.02));
  CHECK_THAT(resends_per_loss("metaroce"), near(1, 0.02));
  CHECK_THAT(resends_per_loss("tcp"), near(1, 0.02));
  CHECK_THAT(resends_per_loss("rocev2"), near(20.68 / 0.33424 + 1, 0.03));
}

TEST_CASE("IRN's cap bounds an incast's queue, with PFC or without") {
  const std::string pfc = GENERATE("on", "off");
  const Trial trial(wide_incast, {"transport={kind: irn, cc: none, packet_cap: 10}", "switch.pfc=" + pfc});
  // All 320 packets arrive within ten packet times, in which ten leave.
  CHECK(trial.port("switch0->host0").peak_queue == Bytes{320 - 10} * 4194);
  CHECK_THAT(trial.gbps(), near(100.0 * 4096 / 4194, 0.01));
}

TEST_CASE("go-back-0 delivers nothing when no message can get through whole, and ends failed") {
  Changes changes{flow_size("4MB"), "transport={recovery: go-back-0, give_up: 50ms}",
                  "faults.f={kind: loss, where: host1, every_nth: 256}"};
  const Trial livelock(two_hosts, changes);
  CHECK(livelock.status() == "failed");
  CHECK(livelock.bytes() == 0);
  CHECK_THAT(static_cast<double>(livelock.port("host0->switch0").tx_bytes), near(12.5e9 * 0.05, 0.1));
  changes.back() = "faults.f={kind: loss, where: host1, nth: 900}";
  CHECK_THAT(static_cast<double>(Trial(two_hosts, changes).result().retransmits), near(900 + 14, 0.005));
  CHECK(Trial(two_hosts, {changes[0], "faults.f={kind: loss, where: host1, every_nth: 256}"}).status() == "ok");
}

TEST_CASE("adaptive retransmission mends a lost tail at its first, short timeout") {
  const Trial trial(two_hosts, {"transport={first_timeout: 100us, timeout: 4.29s, ack_every: 1}",
                                "faults.f={kind: loss, where: host1, nth: 100}"});
  CHECK_THAT(trial.us(), near(Trial(two_hosts).us() + 100 + 4.3, 0.01));
}

TEST_CASE("HPCC holds a link near eta with almost no queue") {
  const Trial trial(wide_incast, {"transport.cc=hpcc", "jobs.incast={senders: 4, size: 50MB}",
                                  "jobs.ping={kind: flows, start: 5ms, flows: [{from: host1, to: host0, size: 1}]}"});
  CHECK_THAT(trial.gbps(), near(95.0 * 4096 / (4178 + 42), 0.03));
  CHECK(trial.us(1) < 6.5 + 1.5);
  CHECK(trial.total(&PortCounters::pauses) == 0);
}

TEST_CASE("every DCQCN preset sends real CNPs, and keeps an incast off PFC's threshold better than none") {
  const std::string preset = GENERATE("paper", "nvidia", "hpcc");
  const Changes small{"jobs.incast={senders: 4, size: 20MB}"};
  const Trial trial(wide_incast, {small[0], "transport.cc.preset=" + preset});
  CHECK(trial.port("host0->switch0").cnp_sent > 0);
  CHECK(trial.total(&PortCounters::pauses) == 0);
  CHECK(Trial(wide_incast, {small[0], "transport.cc=none"}).total(&PortCounters::pauses) > 0);
}

TEST_CASE("UET's switches trim in place of dropping, and without trimming it needs timeouts") {
  const Trial trimming(wide_incast, {"transport=uet"});
  CHECK(trimming.result().frames.dropped == 0);
  CHECK(trimming.result().retransmits == trimming.total(&PortCounters::trims));
  CHECK(trimming.result().timeouts == 0);
  CHECK_THAT(trimming.gbps(), near(100.0 * 4096 / 4180, 0.03));
  const Trial dropping(wide_incast, {"transport=uet", "switch.trimming=off"});
  CHECK(dropping.total(&PortCounters::trims) == 0);
  CHECK(dropping.result().timeouts >= dropping.total(&PortCounters::drops_buffer));
  CHECK(dropping.total(&PortCounters::drops_buffer) > 0);
}

TEST_CASE("MetaRoCE's rate hints alone keep an incast's queue from growing") {
  const auto peak_with = [](const std::string& hints) {
    const Trial trial(wide_incast, {"transport={kind: metaroce, cc: {cap_by: least, rate_hints: " + hints + "}}",
                                    "switch.ecn=off", "jobs.incast={senders: 4, size: 100MB}"});
    CHECK_THAT(trial.gbps(), near(100.0 * 4096 / 4234, 0.01));
    return trial.port("switch0->host0").peak_queue;
  };
  // Four first windows of about 22 packets.
  CHECK(peak_with("on") < 4 * 22 * 4234);
  CHECK(peak_with("off") > 10 * 22 * 4234);
}

TEST_CASE("MetaRoCE keeps the bottleneck busy in a large incast with a shallow buffer") {
  const Trial trial(wide_incast,
                    {"transport=metaroce", "topology.hosts=257", "switch.buffer=2MB", "jobs.incast.size=500kB"});
  CHECK(trial.gbps() > 90);
}

}  // namespace fabricsim
