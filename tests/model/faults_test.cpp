#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

/// The share of the data packets sent to host1 that it drops.
double dropped_share(const Trial& trial) {
  return static_cast<double>(trial.port("host1->switch0").drops_fault) /
         static_cast<double>(trial.result().packets + trial.result().retransmits);
}

const std::string across_spines = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4, link: {rate: 100Gbps}, uplink: {rate: 400Gbps}}
jobs: {across: {kind: permutation, shift: 4, size: 10MB}}
)";

const std::string eight_planes = R"(
topology: {kind: multi-plane, planes: 8, leaves: 2, spines: 2, hosts_per_leaf: 2, link: {rate: 100Gbps}}
transport: metaroce
jobs: {copy: {kind: flows, flows: [{from: host0, to: host3, size: 1GB}]}}
)";

}  // namespace

TEST_CASE("loss drops its rate, whether independent, in bursts or from bit errors") {
  const auto lossy = [](const std::string& how) {
    return Trial(two_hosts, {flow_size("1GB"), "transport=uet", "faults.f={kind: loss, where: host1, " + how + "}"});
  };
  CHECK_THAT(dropped_share(lossy("rate: 1%")), near(0.01, 0.07));
  CHECK_THAT(dropped_share(lossy("rate: 2%, burst: 5")), near(0.02, 0.15));
  CHECK_THAT(dropped_share(lossy("ber: 3e-7")), near(1 - std::pow(1 - 3e-7, 8 * 4180), 0.07));
  CHECK_THAT(dropped_share(lossy("every_nth: 50")), near(0.02, 0.001));
}

TEST_CASE("bursts have their mean length") {
  const LossRule rule{.rate = 0.05, .burst = 8, .bit_error_rate = {}, .every_nth = {}, .nth = {}};
  LossProcess process(Random(1));
  double drops = 0;
  double bursts = 0;
  bool previous = false;
  for (int packet = 0; packet < 1'000'000; ++packet) {
    const bool dropped = process.drops(rule, {});
    drops += dropped ? 1 : 0;
    bursts += dropped && !previous ? 1 : 0;
    previous = dropped;
  }
  CHECK_THAT(drops / bursts, near(8, 0.05));
}

TEST_CASE("loss keeps to its direction, its packets and its time") {
  const auto drops_at_host0 = [](const std::string& keys) {
    return Trial(two_hosts, {"faults.f={kind: loss, rate: 100%, " + keys + "}"}).port("host0->switch0").drops_fault;
  };
  CHECK(drops_at_host0("where: switch0->host0") > 0);
  CHECK(drops_at_host0("where: host0->switch0") == 0);
  CHECK(drops_at_host0("where: host0, packets: data") == 0);
  CHECK(drops_at_host0("where: host0, end: 4us") == 0);
  CHECK(drops_at_host0("where: host0, start: 1ms") == 0);
}

TEST_CASE("a fault that no traffic met is reported") {
  const Trial trial(across_spines + R"(
faults:
  late: {kind: loss, where: spine0, rate: 1%, start: 1s}
  unused: {kind: down, where: spine0}
  met: {kind: loss, where: host1, rate: 0})",
                    {"jobs.across.shift=1", "jobs.across.hosts=4"});
  CHECK(trial.result().faults_not_met == std::vector<std::string>{"late", "unused"});
}

TEST_CASE("a spine that dies mid-transfer is a black hole until routing notices, and loses no byte") {
  const std::string transport = GENERATE(from_range(all_transports));
  const Trial trial(across_spines + "faults: {dies: {kind: down, where: spine0, start: 200us, reroute: 2ms}}",
                    {"transport=" + transport});
  CAPTURE(transport);
  CHECK(trial.status() == "ok");
  CHECK(trial.bytes() == 80'000'000);
  CHECK(trial.total(&PortCounters::drops_fault) > 0);
}

TEST_CASE("a dead spine drops nothing once routing knows, and fails RoCEv2 if it never does") {
  CHECK(Trial(across_spines + "faults: {dead: {kind: down, where: spine0, reroute: 0}}")
            .total(&PortCounters::drops_fault) == 0);
  CHECK(Trial(across_spines + "faults: {dead: {kind: down, where: spine0, reroute: never}}").status() == "failed");
}

TEST_CASE("a flapping link is down for its duration in each period") {
  // Go-back-N never stops sending within the timeout, so the drops follow the time down.
  const Trial trial(two_hosts, {flow_size("1GB"), "stop=3ms",
                                "faults.f={kind: down, where: host0--switch0, period: 500us, duration: 100us}"});
  CHECK_THAT(static_cast<double>(trial.port("switch0->host0").drops_fault), near(6 * 100 / 0.33424, 0.01));
}

TEST_CASE("a degraded link runs at its factor while the fault lasts") {
  const double healthy = Trial(two_hosts, {flow_size("100MB")}).us();
  const Trial trial(
      two_hosts,
      {flow_size("100MB"), "faults.fec={kind: degrade, where: host0->switch0, factor: 70%, start: 1ms, end: 3ms}"});
  CHECK_THAT(trial.us() - healthy, near(0.3 * 2000, 0.002));
}

TEST_CASE("a NIC that ignores marks takes more than its share, or leaves the work to PFC") {
  const std::string incast = R"(
topology: {kind: single-switch, hosts: 3, link: {rate: 100Gbps}}
switch: {buffer: 32MB}
jobs: {a: {kind: incast, senders: [host1], size: 50MB}, b: {kind: incast, senders: [host2], size: 50MB}}
)";
  CHECK(Trial(incast).total(&PortCounters::pauses) == 0);
  CHECK(Trial(incast + "faults: {f: {kind: no-cnp, where: host1}}").gbps(0) > 85);
  const Trial deaf(incast + "faults: {f: {kind: no-cnp, where: host0}}");
  CHECK(deaf.total(&PortCounters::cnp_sent) == 0);
  CHECK(deaf.total(&PortCounters::pauses) > 0);
}

TEST_CASE("MetaRoCE fills eight planes, and settles at 7/8 when one is lost") {
  const double healthy = Trial(eight_planes).gbps();
  CHECK_THAT(healthy, near(800.0 * 4096 / 4234, 0.01));
  const std::string where = GENERATE("plane0", "host0--plane0.leaf0", "host3--plane0.leaf1");
  CHECK_THAT(Trial(eight_planes, {"faults.f={kind: down, start: 100us, where: " + where + "}"}).gbps(),
             near(healthy * 7 / 8, 0.03));
}

TEST_CASE("MetaRoCE leaves a silent plane by timeouts, and returns to a mended one") {
  const Trial silent(eight_planes, {"faults.f={kind: down, where: plane0.spine*, start: 100us, reroute: never}"});
  CHECK(silent.result().timeouts >= 2);
  CHECK(silent.gbps() > 800 * 0.75);
  const Trial mended(eight_planes, {"faults.f={kind: down, where: plane0, start: 100us, end: 1ms}"});
  CHECK(mended.port("host0->plane0.leaf0").tx_bytes > 30'000'000);
}

TEST_CASE("UET rests a silent plane") {
  const Trial trial(eight_planes, {"transport=uet", flow_size("200MB"), "faults.f={kind: down, where: plane0.spine*}"});
  CHECK(trial.gbps() > 800 * 0.75);
}

TEST_CASE("RoCEv2 pins each QP to one port") {
  const Changes roce{"transport=rocev2", flow_size("100MB")};
  CHECK_THAT(Trial(eight_planes, roce).gbps(), near(100.0 * 4096 / 4178, 0.01));
  CHECK_THAT(Trial(eight_planes, {roce[0], roce[1], "transport.qps=8"}).gbps(), near(800.0 * 4096 / 4178, 0.02));
}

}  // namespace fabricsim
