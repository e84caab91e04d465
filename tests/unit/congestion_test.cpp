#include "support/bench.hpp"
#include "support/catch.hpp"

namespace fabricsim {
namespace {

/// One packet's ACK, from a sender whose window is full.
AckReport full_ack(const ControllerBench& cc, Time now, Time round_trip = 10us, bool marked = false) {
  return {now, round_trip, 1000, cc.controller->window(), marked, nullptr};
}

}  // namespace

TEST_CASE("the paper's DCQCN halves on the first CNP, closes half the gap five times, then adds Rai") {
  const ControllerBench cc("{kind: dcqcn, preset: paper}");
  cc.cnp(0us);
  CHECK(cc.gbps_at(0us) == 50);
  cc.cnp(50us);  // Alpha is still 1, and the target follows the rate down.
  CHECK(cc.gbps_at(50us) == 25);
  CHECK(cc.gbps_at(50us + 55us) == 37.5);
  CHECK(cc.gbps_at(50us + 5 * 55us) == 50 - 25.0 / 32);
  CHECK_THAT(cc.gbps_at(50us + 6 * 55us), near((50 - 25.0 / 32 + 50.04) / 2, 1e-12));
}

TEST_CASE("a loss's CNP cuts the rate by the NIC's share, and fast recovery undoes the cut") {
  const ControllerBench cc("{kind: dcqcn, preset: nvidia}");
  cc.controller->on_loss_cnp(0us, 0.4);
  CHECK_THAT(cc.gbps_at(4us), near(60, 1e-12));
  CHECK_THAT(cc.gbps_at(304us), near(80, 1e-12));
}

TEST_CASE("DCQCN's alpha decays in each quiet period") {
  const ControllerBench cc("{kind: dcqcn, preset: paper, increase_timer: 1s}");
  cc.cnp(0us);
  cc.cnp(100 * 55us);
  CHECK_THAT(cc.gbps_at(100 * 55us), near(50 * (1 - std::pow(255.0 / 256, 100) / 2), 1e-12));
}

TEST_CASE("DCQCN's byte counter raises the rate too") {
  const ControllerBench cc("{kind: dcqcn, preset: paper}");
  cc.cnp(0us);
  cc.controller->on_sent(10'000'000);
  CHECK(cc.gbps_at(1us) == 75);
}

TEST_CASE("a NIC's DCQCN cuts at its next check, and back-to-back cuts leave the target alone") {
  const ControllerBench cc("{kind: dcqcn, preset: hpcc, g: 0}");
  cc.cnp(0us);
  CHECK(cc.gbps_at(3us) == 100);
  CHECK(cc.gbps_at(4us) == 50);
  cc.cnp(5us);
  cc.cnp(6us);
  CHECK(cc.gbps_at(8us) == 25);
  CHECK(cc.gbps_at(308us) == (25 + 100) / 2.0);
}

TEST_CASE(
    "TCP starts with 10 packets, doubles each round trip, cuts once per window, and restarts from 1 on a timeout") {
  const ControllerBench cc("cubic");
  CHECK(cc.packets() == 10);
  for (int packet = 0; packet < 10; ++packet) cc.controller->on_ack(full_ack(cc, 10us));
  CHECK(cc.packets() == 20);
  cc.controller->on_loss({20us, LossReport::Cause::gap, 10us, 1000, 19'000});
  cc.controller->on_loss({21us, LossReport::Cause::gap, 11us, 1000, 18'000});
  CHECK_THAT(cc.packets(), near(14, 1e-3));
  cc.controller->on_loss({1s, LossReport::Cause::timeout, 30us, 1000, 0});
  CHECK(cc.packets() == 1);
}

TEST_CASE("CUBIC is back at its plateau after the cube root of 0.3 W / 0.4 seconds") {
  const ControllerBench cc("{kind: cubic, initial_window: 10000}");
  cc.controller->on_loss({0us, LossReport::Cause::gap, 0us, 1000, 0});
  const Time plateau_at = from_seconds(std::cbrt(3000 / 0.4));
  for (Time now = 100ms; now < plateau_at; now += 100ms) {
    for (int packet = 0, window = static_cast<int>(cc.packets()); packet < window; ++packet) {
      cc.controller->on_ack(full_ack(cc, now, 100ms));
    }
  }
  CHECK_THAT(cc.packets(), near(10'000, 0.005));
}

TEST_CASE("DCTCP cuts by half of alpha") {
  const ControllerBench cc("{kind: dctcp, initial_window: 1000, g: 50%}");
  // Two unmarked rounds take alpha from 1 to 1/4, and the window is too idle to grow.
  for (const Time now : {10us, 20us}) cc.controller->on_ack({now, 10us, 1000, 0, false, nullptr});
  cc.controller->on_ack({21us, 10us, 1000, 0, true, nullptr});
  CHECK(cc.packets() == 875);
}

TEST_CASE("HPCC scales its rate by eta over the busiest hop's load") {
  const ControllerBench cc("{kind: hpcc, rate_ai: 1Mbps}");
  // One round trip at line rate with a bandwidth-delay product queued is a load of 2.
  InbandTelemetry telemetry{.count = 1, .hops = {}};
  for (const int round : {1, 2}) {
    telemetry.hops[0] = {7, round * 10us, round * Bytes{125'000}, 125'000, gbps(100)};
    cc.controller->on_ack({round * 10us, 10us, 1000, 0, false, &telemetry});
  }
  CHECK_THAT(cc.gbps_at(20us), near(100 * 0.95 / 2 + 0.001, 1e-9));
  CHECK_THAT(cc.packets(), near(125 * 0.95 / 2, 1e-3));
}

TEST_CASE("NSCC starts at 1.5 bandwidth-delay products, and cuts by the excess of its average delay") {
  const ControllerBench cc("{kind: nscc, target_delay: 10us, delay_gain: 100%}");
  CHECK(cc.packets() == 187.5);
  cc.controller->on_ack(full_ack(cc, 15us, 15us, true));  // A mark below the target changes only the path.
  CHECK(cc.packets() == 187.5);
  cc.controller->on_ack(full_ack(cc, 20us, 30us, true));
  CHECK_THAT(cc.packets(), near(187.5 * (1 - 0.8 * (20 - 10) / 20), 1e-4));
}

}  // namespace fabricsim
