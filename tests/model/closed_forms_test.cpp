#include <fmt/core.h>

#include "support/catch.hpp"
#include "support/trial.hpp"

namespace fabricsim {
namespace {

constexpr Time byte_time{80};
constexpr double roce_goodput = 100.0 * 4096 / 4178;

const std::string eight_rank_ring = R"(
topology: {kind: single-switch, hosts: 8, link: {rate: 100Gbps, delay: 5us}}
switch: {latency: 0}
jobs: {ring: {kind: all-reduce, size: 16MiB}}
nccl: {channels: 1}
)";

const std::string two_leaves = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 4, link: {rate: 100Gbps, delay: 1us}}
switch: {buffer: 2MB}
transport: {cc: none}
)";

}  // namespace

TEST_CASE("a lone flow takes its bytes on one link, a frame on the other, and a round trip") {
  const auto [transport, overhead, first_extra, ack] =
      GENERATE(table<std::string, int, int, int>({{"rocev2", 82, 16, 86},
                                                  {"infiniband", 26, 16, 30},
                                                  {"metaroce", 138, 0, 122},
                                                  {"irn", 98, 0, 90},
                                                  {"uet", 84, 0, 84}}));
  CAPTURE(transport);
  const Bytes frame = 4096 + overhead;
  const Time expected = 1us + 4 * 1us + byte_time * (100 * frame + first_extra + frame + first_extra + 2 * Bytes{ack});
  // InfiniBand's credits take 8 bytes of the ACK's link now and then.
  CHECK_THAT(Trial(two_hosts, {"transport=" + transport}).us(),
             near(to_microseconds(expected), transport == "infiniband" ? 1e-4 : 1e-12));
}

TEST_CASE("the switch's latency is paid by the data and by its ACK, and the host's once") {
  const Time base = Trial(two_hosts).time();
  CHECK(Trial(two_hosts, {"switch.latency=300ns"}).time() == base + 600ns);
  CHECK(Trial(two_hosts, {"host.latency=3us"}).time() == base + 2us);
}

TEST_CASE("zero delay is exact too") {
  CHECK(Trial(two_hosts, {"topology.link.delay=0"}).time() == Trial(two_hosts).time() - 4us);
}

TEST_CASE("a job takes as long to the picosecond after 100,000 idle seconds") {
  CHECK(Trial(two_hosts, {"jobs.copy.start=100000s"}).time() == Trial(two_hosts).time());
}

TEST_CASE("one byte and 5 GiB both arrive whole") {
  const Trial tiny(two_hosts, {flow_size("1")});
  CHECK(tiny.bytes() == 1);
  CHECK(tiny.time() == 5us + byte_time * 2 * (4 + 82 + 16 + 86));
  const Trial huge(two_hosts, {flow_size("5GiB")});
  CHECK(huge.bytes() == 5 * GiB);
  CHECK_THAT(huge.gbps(), near(roce_goodput, 1e-4));
}

TEST_CASE("ring all-reduce sends 2(N-1)/N of the buffer per rank") {
  for (const int channels : {1, 2, 4}) {
    const Trial trial(eight_rank_ring, {"jobs.ring.size=40MiB", fmt::format("nccl.channels={}", channels)});
    REQUIRE(std::ssize(trial.job().flows) == 8 * channels);
    for (const FlowResult& edge : trial.job().flows) CHECK(edge.delivered * channels == 2 * 7 * 5 * MiB);
  }
  for (const Bytes size : {1, 1000, 1'000'003}) {
    CHECK(Trial(eight_rank_ring, {fmt::format("jobs.ring.size={}", size), "jobs.ring.hosts=7", "nccl.channels=3"})
              .bytes() == 2 * 6 * size);
  }
}

TEST_CASE("ring all-reduce takes 2(N-1) steps of latency + size/N/rate when nothing overlaps") {
  // A chunk of 32 KiB is one slice. The latency is the host's, two cables', and a frame's wait in the switch.
  const double latency_us = 1 + 2 * 5 + 4178 * 80e-6;
  const auto expected = [&](Bytes size) {
    return 14 * (latency_us + static_cast<double>(size) / 8 * 8e-3 / roce_goodput);
  };
  CHECK_THAT(Trial(eight_rank_ring, {"jobs.ring.size=256KiB"}).us(), near(expected(256 * KiB), 0.03));
  CHECK_THAT(Trial(eight_rank_ring, {"jobs.ring.size=128MiB", "nccl.buffer=32MiB"}).us(),
             near(expected(128 * MiB), 0.03));
  CHECK_THAT(Trial(eight_rank_ring, {"jobs.ring.size=256KiB", "jobs.ring.iterations=3"}).us(),
             near(3 * expected(256 * KiB), 0.03));
}

TEST_CASE("a ring's channels use every NIC of a host") {
  const Changes rails{"topology={kind: rail, hosts: 8}", "host.nics=4", "nccl=null", "jobs.ring.size=64MiB"};
  CHECK_THAT(Trial(eight_rank_ring, rails).us(), near(2 * 7 / 8.0 * 64 * MiB * 8e-3 / (4 * roce_goodput), 0.03));
}

TEST_CASE("go-back-N's goodput is near 1 / (1 + pW + 2p^2 x timeout / packet time)") {
  const double p = GENERATE(0.001, 0.01, 0.02);
  const double packet_us = 4178 * 80e-6;
  const double packets_per_round_trip = (4 + 2 * packet_us + 2 * 86 * 80e-6) / packet_us;
  const double expected = roce_goodput / (1 + p * packets_per_round_trip + 2 * p * p * 200 / packet_us);
  const Changes lossy{flow_size("2GB"), "transport.timeout=200us",
                      fmt::format("faults.f={{kind: loss, where: host*, rate: {}}}", p)};
  CHECK_THAT(median_over_seeds(3, two_hosts, lossy, [](const Trial& trial) { return trial.gbps(); }),
             near(expected, 0.05));
}

TEST_CASE("under random loss MetaRoCE's window settles at epsilon (1 - p) / (lambda p)") {
  // With a 100 us round trip the window is the limit, and 0.2% is too little loss for timeouts to matter.
  const Changes lossy{flow_size("2GB"), "topology.link={rate: 400Gbps, delay: 25us}",
                      "transport={kind: metaroce, cc: {initial_window: 499}}",
                      "faults.f={kind: loss, where: host*, rate: 0.2%, packets: data}"};
  CHECK_THAT(Trial(two_hosts, lossy).gbps(), near(499 * 4096 * 8e-3 / 100.2, 0.1));
}

TEST_CASE("4:1 oversubscription gives traffic between leaves a quarter") {
  const Trial trial(two_leaves + "jobs: {across: {kind: permutation, shift: 4, size: 20MB}}");
  CHECK_THAT(trial.gbps() / 8, near(roce_goodput / 4, 0.01));
}

TEST_CASE("a half-rate link on a ring's path doubles its time") {
  const Changes healthy{"transport.cc=none", "jobs.ring.size=64MiB", "topology.link.delay=1us"};
  Changes degraded = healthy;
  degraded.emplace_back("faults.optic={kind: degrade, where: host3--switch0, factor: 50%}");
  CHECK_THAT(Trial(eight_rank_ring, degraded).us() / Trial(eight_rank_ring, healthy).us(), near(2, 0.02));
}

TEST_CASE("two equal jobs get half of one bottleneck each, and their solo times on disjoint links") {
  const std::string first = two_leaves + "jobs:\n  a: {kind: flows, flows: [{from: host0, to: host4, size: 50MB}]}\n";
  const double solo = Trial(first).us();
  const Trial shared(first + "  b: {kind: flows, flows: [{from: host1, to: host5, size: 50MB}]}");
  CHECK_THAT(shared.us(0), near(2 * solo, 0.01));
  CHECK_THAT(shared.us(1), near(2 * solo, 0.01));
  CHECK(Trial(first + "  b: {kind: flows, flows: [{from: host1, to: host2, size: 50MB}]}").us() == solo);
}

}  // namespace fabricsim
