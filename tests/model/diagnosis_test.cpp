#include "study/telemetry.hpp"
#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

const std::string healthy_fabric = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 4, hosts_per_leaf: 4, link: {rate: 100Gbps}}
routing: pinned
jobs: {copy: {kind: permutation, shift: 4, size: 10MB}}
)";

std::vector<Finding> findings_of(const Trial& trial) {
  return findings_of(*trial.study().cases().front().experiment, trial.result());
}

/// "kind subject", for each cause.
std::vector<std::string> causes_of(const Trial& trial) {
  std::vector<std::string> causes;
  for (const Finding& finding : findings_of(trial)) {
    if (finding.is_cause()) causes.push_back(finding.kind + " " + finding.subject);
  }
  return causes;
}

double share_of(const Trial& trial, SenderActivity activity) {
  const TimeShares shares = trial.job().time_shares.value();
  return shares.at(static_cast<std::size_t>(activity));
}

const Series& series_of(const Trial& trial, const char* name) {
  return *std::ranges::find(trial.result().series, name, &Series::name);
}

using Causes = std::vector<std::string>;

TEST_CASE("a healthy run names no cause") {
  for (const char* fidelity : {"fidelity=packet", "fidelity=flow"}) {
    for (const char* job : {"permutation", "all-reduce", "all-to-all"}) {
      INFO(fidelity << " " << job);
      CHECK(causes_of(Trial(healthy_fabric,
                            {fidelity, "transport=infiniband", "routing=auto", std::string("jobs.copy.kind=") + job}))
                .empty());
    }
    CHECK(causes_of(Trial(healthy_fabric, {fidelity})).empty());
  }
  CHECK(share_of(Trial(healthy_fabric), SenderActivity::sending) > 0.99);
}

TEST_CASE("a planted fault is the cause that is named") {
  for (const char* fidelity : {"fidelity=packet", "fidelity=flow"}) {
    INFO(fidelity);
    const auto causes = [&](const char* change) {
      return causes_of(Trial(healthy_fabric, {fidelity, "transport=irn", change}));
    };
    CHECK(causes("faults.f={kind: loss, where: spine2, rate: 0.5%, packets: data}") == Causes{"lossy_link spine2"});
    CHECK(causes("faults.f={kind: loss, where: leaf1->spine3, rate: 0.5%}") == Causes{"lossy_link leaf1->spine3"});
    CHECK(causes("faults.f={kind: loss, where: host*, rate: 0.5%}") == Causes{"lossy_link host*"});
    CHECK(causes("faults.f={kind: degrade, where: leaf0->spine1, factor: 50%}") == Causes{"slow_link leaf0->spine1"});
    CHECK(causes("jobs.copy={kind: incast, senders: 7}") == Causes{"incast leaf0->host0"});
  }
}

TEST_CASE("the place that is named is no larger and no smaller than the fault's") {
  const std::string rails = "topology={kind: rail, hosts: 8, rails: 2, hosts_per_leaf: 2, spines: 2}";
  const std::string planes = "topology={kind: multi-plane, planes: 4, leaves: 2, spines: 2, hosts_per_leaf: 4}";
  const std::string doubled = "topology.uplink.count=2";
  const auto named = [](const std::string& fabric, const std::string& kind, const std::string& where) {
    const Trial trial(healthy_fabric, {fabric, "routing=auto", "transport=metaroce", "stop=2ms",
                                       "jobs.copy={kind: all-to-all, size: 8MiB}",
                                       "faults.f={kind: " + kind + ", where: " + where + "}"});
    return findings_of(trial).front().subject;
  };
  CHECK(named(rails, "down", "host2") == "host2");
  CHECK(named(planes, "down", "plane2") == "plane2");
  CHECK(named(planes, "degrade, factor: 10%", "plane2") == "plane2");
  CHECK(named(doubled, "down", "leaf0--spine1") == "leaf0--spine1");
  CHECK(named(doubled, "down", "leaf0--spine1/1") == "leaf0--spine1/1");
  CHECK(named("seed=1", "down", "spine*") == "spine*");
  CHECK(named("seed=1", "down", "[host1, host6]") == "host1--leaf0");
}

TEST_CASE("a fault that did no harm comes after one that did") {
  const Trial trial(healthy_fabric, {"jobs.copy={kind: incast, senders: 1}", "faults.idle={kind: down, where: host2}",
                                     "faults.slow={kind: degrade, where: host7->leaf1, factor: 10%}"});
  CHECK(causes_of(trial) == Causes{"slow_link host7->leaf1", "outage host2--leaf0"});
}

TEST_CASE("a slow link inside a host is named") {
  const std::string servers =
      "{topology: {kind: rail, hosts: 2}, host: h100, nccl: {algorithm: ring}, jobs: {ring: {kind: all-reduce, size: "
      "64MiB}}}";
  for (const char* fidelity : {"fidelity=packet", "fidelity=flow"}) {
    const auto causes = [&](const char* change) { return causes_of(Trial(servers, {fidelity, change})); };
    CHECK(causes("seed=1").empty());
    // The far NIC's buffer fills, and only packets have its pauses.
    Causes far_nic{"slow_link host1 socket link"};
    if (fidelity == std::string("fidelity=packet")) {
      far_nic.insert(far_nic.end(), {"slow_receiver host1.nic2", "pause_tree host1.nic2->leaf2"});
    }
    CHECK(causes("host.at={host1.gpu2: {nic_path: other-socket}}") == far_nic);
    CHECK(causes("host.at={host0.gpu5: {nvlink: 900Gbps}}") == Causes{"slow_link host0.gpu5 NVLink"});
  }
}

TEST_CASE("a hash collision is named at the link that it crowds") {
  // With one source port each and one destination leaf, some seed puts two of the four flows on one uplink.
  const Trial trial(healthy_fabric, {"routing=ecmp", "transport=irn"});
  const std::vector<Finding> findings = findings_of(trial);
  const auto collision = std::ranges::find(findings, "hash_collision", &Finding::kind);
  REQUIRE(collision != findings.end());
  // Its load is that many flows, and the mean is one.
  CHECK_THAT(static_cast<double>(trial.port(collision->subject).tx_bytes), near(collision->value * 10.3e6, 0.03));
  CHECK(collision->value > 1.9);
}

TEST_CASE("a pause tree is traced to the port that began it") {
  const auto tree = [](const Changes& changes) {
    const std::vector<Finding> findings = findings_of(Trial(healthy_fabric, changes));
    const auto found = std::ranges::find(findings, "pause_tree", &Finding::kind);
    REQUIRE(found != findings.end());
    return *found;
  };
  const Finding incast = tree({"transport.cc=none", "jobs.copy={kind: incast, senders: 7, receiver: host1}"});
  CHECK(incast.subject == "leaf0->host1");
  CHECK(std::ranges::count(incast.others, "host0->leaf0") == 1);
  const Finding storm = tree({"faults.f={kind: pause-storm, where: host6, end: 2ms}"});
  CHECK(storm.subject == "host6->leaf1");
  CHECK(storm.others.front() == "leaf1->host6");
}

TEST_CASE("a pause tree's root is the port that stays congested, not the one with the highest peak") {
  // The pauses of leaf1 hold up a burst, which then queues briefly at host8.
  const Trial trial(R"(
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 8, link: {rate: 100Gbps}, uplink: {rate: 800Gbps}}
switch: {buffer: 32MiB, ecn: {kmin: 6400kB}}
nccl: {algorithm: tree}
jobs:
  train: {kind: training, compute: 2ms, size: 16MiB, steps: 3, hosts: [host0, host1, host8, host9], placement: spread}
  checkpoint: {kind: checkpoint, size: 240MB, hosts: [host2..host5], storage: [host15]}
)");
  CHECK(causes_of(trial) ==
        Causes{"queue_without_marks leaf1->host15", "pause_tree leaf1->host15", "incast leaf1->host15"});
}

TEST_CASE("an outage is not taken for loss, and is counted") {
  // Down from 100 us for 50 us in every 200, until 700 us: three times.
  for (const char* fidelity : {"fidelity=packet", "fidelity=flow"}) {
    const Trial trial(
        healthy_fabric,
        {fidelity, "transport=irn",
         "faults.f={kind: down, where: leaf0--spine1, start: 100us, end: 700us, period: 200us, duration: 50us}"});
    const Finding first = findings_of(trial).front();
    CHECK(std::tie(first.kind, first.count) == std::tuple("outage", 3));
    CHECK_THAT(first.value, near(150, 1e-9));
    CHECK(trial.total(&PortCounters::drops_fault) > 0);
    CHECK(trial.total(&PortCounters::crc_errors) == 0);
  }
}

TEST_CASE("each break in DCQCN's loop has its own finding, and a transport without DCQCN has none") {
  const auto first = [](Changes changes) {
    changes.emplace_back("jobs.copy={kind: incast, senders: 3, size: 20MB}");
    return causes_of(Trial(healthy_fabric, changes)).front();
  };
  CHECK(first({"faults.f={kind: no-cnp, where: host0}"}) == "marks_without_cnps host0");
  CHECK(first({"faults.f={kind: no-cnp, where: host7}"}) == "cnps_ignored host7");
  CHECK(first({"switch.ecn=off"}) == "queue_without_marks leaf0->host0");
  CHECK(first({"switch.ecn=off", "transport.cc=none"}).ends_with("leaf0->host0"));
  CHECK_FALSE(first({"switch.ecn=off", "transport.cc=none"}).starts_with("queue_without_marks"));
}

TEST_CASE("sampled fidelity scales the time that a slow link sends with its bytes") {
  const Trial trial(healthy_fabric,
                    {"fidelity=sampled", "transport.cc=none", "faults.f={kind: degrade, where: host3, factor: 25%}",
                     "jobs.copy={kind: all-reduce, size: 1MiB, iterations: 100}"});
  REQUIRE(trial.result().share_played < 0.5);
  const Finding first = findings_of(trial).front();
  CHECK(first.kind == "slow_link");
  CHECK_THAT(first.value, near(0.25, 0.01));
}

TEST_CASE("the slowest rank is named") {
  const Trial trial(
      "{topology: {kind: rail, hosts: 2}, host: h100, jobs: {train: {kind: training, compute: 10ms, size: 1MB}}}",
      {"faults.a={kind: slow-gpu, where: host0.gpu1, factor: 90%}",
       "faults.b={kind: slow-gpu, where: host1.gpu5, factor: 50%}"});
  CHECK(causes_of(trial) == Causes{"slow_rank host1.gpu5"});
  CHECK_THAT(findings_of(trial).front().value, near(2, 1e-6));
}

TEST_CASE("no rank is named if all are as slow") {
  CHECK(causes_of(Trial("{topology: {kind: rail, hosts: 2}, host: h100, jobs: {train: {kind: training, compute: 10ms, "
                        "size: 1MB}}}",
                        {"faults.a={kind: slow-gpu, where: host*, factor: 50%}"}))
            .empty());
}

TEST_CASE("a connection's time goes to what held it up") {
  // Losing the last of 100 packets costs a timeout of 4 ms, against 40 us of sending.
  CHECK(share_of(Trial(two_hosts, {"faults.f={kind: loss, where: host1, nth: 100}"}), SenderActivity::timeout) > 0.98);
  // With a window of one packet it sends for 0.34 us of each round trip of 4.69 us. A rate limit of its own is no
  // hindrance.
  const Trial one_at_a_time(two_hosts, {flow_size("10MB"), "transport={kind: irn, packet_cap: 1}"});
  CHECK_THAT(share_of(one_at_a_time, SenderActivity::congestion_control), near(1 - 0.3355 / 4.685, 0.01));
  CHECK(share_of(Trial(two_hosts, {flow_size("10MB"), "transport.max_rate=25Gbps"}), SenderActivity::sending) > 0.99);
  // Two senders without congestion control are each paused half the time, once the buffer is full.
  const Trial paused(two_hosts, {"topology.hosts=3", "transport.cc=none", "switch.buffer=1MB",
                                 "jobs.copy={kind: incast, size: 40MB}"});
  CHECK_THAT(share_of(paused, SenderActivity::paused), near(0.5, 0.03));
  // A sender that goes back a round trip's worth for every hundredth packet spends that share resending.
  const Trial lossy(two_hosts, {flow_size("10MB"), "faults.f={kind: loss, where: host1, every_nth: 101}"});
  const auto resent = static_cast<double>(lossy.result().retransmits);
  CHECK_THAT(share_of(lossy, SenderActivity::resending), near(resent / (resent + 2442), 0.02));
  // In a chain of 8, one slice is on each of 7 connections in turn.
  const Trial chain(two_hosts, {"topology.hosts=8", "nccl.channels=1", "jobs.copy={kind: broadcast, size: 512KiB}"});
  CHECK_THAT(share_of(chain, SenderActivity::peer), near(6.0 / 7, 0.02));
}

TEST_CASE("a time series is bounded however long the run, and adds up to the run's bytes") {
  for (const char* fidelity : {"fidelity=packet", "fidelity=flow"}) {
    const Trial trial(
        two_hosts,
        {fidelity,
         "jobs.copy.flows=[{from: host0, to: host1, size: 1MB}, {from: host0, to: host1, size: 1MB, start: 100s}]"},
        {.records = true});
    const Series& throughput = series_of(trial, "throughput_gbps");
    CHECK((throughput.points.size() >= 128 && throughput.points.size() <= 257));
    double bits = 0;
    for (Time last{}; const auto& [time, gbps] : throughput.points) {
      bits += 1e9 * gbps * to_seconds(time - std::exchange(last, time));
    }
    CHECK_THAT(bits, near(16e6, 1e-6));
  }
}

TEST_CASE("recording shows the queue that an incast builds, and changes no result") {
  // Two senders into one port at 100 Gb/s: from 2.33 us it grows by 12.5 kB a microsecond, until each has sent its 1.02
  // MB.
  const Changes incast{"topology.hosts=3", "transport.cc=none", "jobs.copy={kind: incast, size: 1MB}"};
  const Trial trial(two_hosts, incast, {.records = true});
  const Series& queue = series_of(trial, "queue_bytes");
  CHECK(queue.subject == "switch0->host0");
  const auto is_rising = [](const auto& point) { return point.first > 3us && point.first < 83us; };
  CHECK(std::ranges::count_if(queue.points, is_rising) == 13);  // 16 packets' time, in whole steps of 1 us, is 6 us.
  for (const auto& [time, bytes] : queue.points | std::views::filter(is_rising)) {
    CHECK(std::abs(bytes - 12.5e3 * (to_microseconds(time) - 2.33)) <= 2 * 4178);
  }
  CHECK(trial.time() == Trial(two_hosts, incast).time());
}

}  // namespace
}  // namespace fabricsim
