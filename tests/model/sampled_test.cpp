// Sampled fidelity against packet fidelity, on jobs small enough to play whole. The benchmark has larger ones.

#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

/// Every hop of the ring crosses the one spine, whose links are half as fast as the two hosts of a leaf together.
const std::string ring = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2, link: {rate: 25Gbps}}
jobs: {ring: {kind: all-reduce, size: 1MiB, iterations: 400, placement: spread, algorithm: ring}}
switch: {ecn: {kmin: 20kB, kmax: 200kB}}
fidelity: sampled
)";

Changes by_packets(Changes changes) {
  changes.emplace_back("fidelity=packet");
  return changes;
}

double total(const Trial& trial, std::int64_t PortCounters::* counter) {
  return static_cast<double>(trial.total(counter));
}

TEST_CASE("sampled fidelity skips most repeats, and gives the time and the counters of packets") {
  for (const char* transport : {"transport=rocev2", "transport.cc=none", "transport=metaroce"}) {
    INFO(transport);
    const Trial sampled(ring, {transport});
    const Trial packet(ring, by_packets({transport}));
    CHECK(sampled.result().share_played < 0.5);
    CHECK_THAT(sampled.us(), near(packet.us(), 0.03));
    CHECK(sampled.bytes() == packet.bytes());
    CHECK(sampled.result().packets == packet.result().packets);
    CHECK_THAT(total(sampled, &PortCounters::tx_bytes), near(total(packet, &PortCounters::tx_bytes), 0.02));
    CHECK_THAT(total(sampled, &PortCounters::ecn_marked), near(total(packet, &PortCounters::ecn_marked), 0.25));
    CHECK(sampled.job().time_error > 0);
    CHECK(sampled.job().time_error < 0.03);
    CHECK_FALSE(packet.job().time_error);
  }
}

TEST_CASE("sampled fidelity counts pauses at the ports that had them") {
  const Changes pfc_alone{"transport.cc=none", "switch.buffer=500kB"};
  const Trial sampled(ring, pfc_alone);
  const Trial packet(ring, by_packets(pfc_alone));
  REQUIRE(packet.port("host0->leaf0").pauses > 100);
  CHECK_THAT(static_cast<double>(sampled.port("host0->leaf0").pauses),
             near(static_cast<double>(packet.port("host0->leaf0").pauses), 0.25));
  CHECK(sampled.port("leaf0->host0").pauses == 0);
}

TEST_CASE("where nothing repeats, or nothing may be skipped, sampled fidelity is packet fidelity") {
  for (const Changes& changes :
       {Changes{"jobs.ring={kind: incast, size: 1MB}"}, Changes{"jobs.ring.iterations=2"},
        Changes{"jobs.ring.iterations=30", "faults.f={kind: loss, where: spine0, every_nth: 5000}"}}) {
    INFO(changes.back());
    const Trial sampled(ring, changes);
    const Trial packet(ring, by_packets(changes));
    CHECK(sampled.result().share_played == 1);
    CHECK(sampled.time() == packet.time());
    CHECK(sampled.total(&PortCounters::ecn_marked) == packet.total(&PortCounters::ecn_marked));
    CHECK(sampled.job().time_error == 0);
  }
}

TEST_CASE("sampled fidelity samples afresh when a fault starts and when it ends") {
  // For 100 ms the spine does half the work, so 50 ms are lost.
  const Trial healthy(ring, {"transport.cc=none"});
  const Trial slowed(
      ring, {"transport.cc=none", "faults.f={kind: degrade, where: spine0, factor: 50%, start: 50ms, end: 150ms}"});
  CHECK(slowed.result().share_played < 0.5);
  CHECK_THAT(slowed.us() - healthy.us(), near(50e3, 0.05));
}

TEST_CASE("sampled fidelity waits for DCQCN to settle, and to recover from a fault or a neighbour") {
  for (const char* change : {"jobs.ring={kind: all-to-all, size: 4MiB, iterations: 200}",
                             "faults.f={kind: degrade, where: spine0, factor: 25%, start: 100ms, end: 130ms}",
                             "jobs.burst={kind: incast, size: 20MB, start: 100ms}"}) {
    INFO(change);
    const Trial sampled(ring, {change});
    CHECK(sampled.result().share_played < 0.9);
    CHECK_THAT(sampled.us(), near(Trial(ring, by_packets({change})).us(), 0.03));
  }
}

TEST_CASE("a flow that begins during a skip has an error and a warning") {
  const Trial sampled(ring, {"transport.cc=none", "jobs.probe={kind: incast, size: 20kB, start: 300ms}"});
  CHECK(sampled.job(1).time_error > 0);
  REQUIRE(sampled.result().caveats.size() == 1);
  CHECK_THAT(sampled.result().caveats.front(), Catch::Contains("found the queues empty"));
}

TEST_CASE("skipped slices carry the flags that played ones do") {
  const Changes small{"transport.cc=none", "jobs.ring.size=20000", "jobs.ring.protocol=ll128",
                      "jobs.ring.iterations=1000"};
  const Trial sampled(ring, small);
  CHECK(sampled.result().share_played < 0.5);
  CHECK(sampled.bytes() == Trial(ring, by_packets(small)).bytes());
}

TEST_CASE("a flap that comes during a skip costs what it does with packets") {
  const Changes flap{"topology.spines=2", "faults.f={kind: down, where: leaf0--spine0, start: 60ms, end: 90ms}"};
  const Trial sampled(ring, flap);
  const Trial packet(ring, by_packets(flap));
  CHECK(sampled.result().share_played < 0.75);
  CHECK(sampled.total(&PortCounters::drops_fault) > 0);
  CHECK_THAT(sampled.us(), near(packet.us(), 0.03));
}

TEST_CASE("a link that dies during a skip fails the job") {
  CHECK(Trial(ring, {"faults.f={kind: down, where: host0, start: 100ms}"}).status() == "failed");
}

TEST_CASE("a job that is sampled meets the traffic of one that is skipped") {
  const Changes two_jobs{
      "transport.cc=none", "jobs.ring.hosts=[host0, host2]", "jobs.ring.iterations=400",
      "jobs.late={kind: all-reduce, size: 1MiB, iterations: 60, hosts: [host1, host3], start: 40ms}"};
  const Trial sampled(ring, two_jobs);
  const Trial packet(ring, by_packets(two_jobs));
  CHECK_THAT(sampled.us(0), near(packet.us(0), 0.03));
  CHECK_THAT(sampled.us(1), near(packet.us(1), 0.03));
}

TEST_CASE("under loss the interval holds the mean of packet runs, even from a small sample") {
  constexpr int seeds = 5;
  const auto lossy = [](int seed, const char* more) {
    return Trial(ring, {"jobs.ring.iterations=150", "faults.f={kind: loss, where: spine0, rate: 0.1%}",
                        "seed=" + std::to_string(seed), more});
  };
  double mean = 0;
  for (int seed = 1; seed <= seeds; ++seed) mean += lossy(seed, "fidelity=packet").us() / seeds;
  int held = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const Trial sampled = lossy(seed, "sampling.share=20%");
    CHECK(sampled.result().share_played < 0.4);
    held += std::abs(mean / sampled.us() - 1) <= sampled.job().time_error ? 1 : 0;
  }
  CHECK(held >= seeds - 1);
}

TEST_CASE("a sampled run's timeline goes on through its skips") {
  const Trial sampled(ring, {"transport.cc=none"}, {.records = true});
  const auto throughput = std::ranges::find(sampled.result().series, "throughput_gbps", &Series::name);
  REQUIRE(throughput != sampled.result().series.end());
  // The spine's two links carry 25 Gb/s each, less 2% of headers. The last point is of part of an interval.
  for (const auto& [time, gbps] : throughput->points | std::views::take(throughput->points.size() - 1)) {
    CHECK_THAT(gbps, near(49, 0.25));
  }
}

}  // namespace
}  // namespace fabricsim
