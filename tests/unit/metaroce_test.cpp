#include <set>

#include "support/bench.hpp"
#include "support/catch.hpp"
#include "transport/metaroce/tracker.hpp"
#include "transport/metaroce/windows.hpp"

namespace fabricsim {
namespace {

/// Gives the tracker an ACK for these packets, and returns what it then resends.
std::vector<Sequence> resends_after(PathTracker& tracker, std::initializer_list<Sequence> arrived) {
  Scoreboard receiver;
  for (const Sequence packet : arrived) receiver.mark(packet);
  const Sack sack = receiver.sack(receiver.cumulative());
  tracker.acknowledge(receiver.cumulative(), &sack, [](Sequence) {});
  tracker.find_holes(0);
  std::vector<Sequence> resent;
  while (tracker.has_resend_due()) resent.push_back(tracker.take_resend());
  return resent;
}

PathTracker tracker_with(int packets) {
  PathTracker tracker;
  for (Sequence packet = 0; packet < packets; ++packet) tracker.add(packet);
  return tracker;
}

PathWindows windows_of(const WindowRules& rules, int paths, int each) {
  PathWindows windows(rules, paths, 128, 1000);
  for (int packet = 0; packet < paths * each; ++packet) windows.grow_by_sending(static_cast<unsigned>(packet % paths));
  windows.end_fast_start();
  return windows;
}

PathWindows::Ack one_ack(unsigned path, int marks = 0) { return {path, 1, marks, true, true, true, 0}; }

}  // namespace

TEST_CASE("a hole is resent once, as in the specification's figure 4.8") {
  using Resent = std::vector<Sequence>;
  PathTracker tracker = tracker_with(10);
  CHECK(resends_after(tracker, {0, 1}).empty());
  CHECK(resends_after(tracker, {0, 1, 3}) == Resent{2});
  CHECK(resends_after(tracker, {0, 1, 3, 4}).empty());
  CHECK(resends_after(tracker, {0, 1, 3, 4, 7}) == Resent{5, 6});
  CHECK(resends_after(tracker, {0, 1, 2, 3, 4, 7, 8, 9}).empty());
  CHECK(tracker.oldest() == 5);
  CHECK(tracker.in_flight() == 2);
}

TEST_CASE("after a partial timeout burst each packet acknowledged releases one more, as in figure 4.10") {
  PathTracker tracker = tracker_with(16);
  tracker.time_out(5);
  CHECK(resends_after(tracker, {}) == std::vector<Sequence>{0, 1, 2, 3, 4});
  CHECK(resends_after(tracker, {0, 1}) == std::vector<Sequence>{5, 6});
}

TEST_CASE("fast start fills the paths as in figure 6.2, each with its own source port") {
  const QpBench qp("metaroce");
  qp.sender().post(0us, 30 * 4096);
  std::set<std::uint16_t> source_ports;
  for (const Packet& packet : qp.send_all(0us)) {
    CHECK(packet.path == packet.sequence / 4);
    CHECK(packet.bytes == 4234);
    source_ports.insert(packet.source_port);
  }
  CHECK(source_ports.size() == 8);
}

TEST_CASE("fast start sends one bandwidth-delay product, taking turns once every path has its burst") {
  const QpBench qp("metaroce");
  qp.sender().post(0us, 1000 * 4096);
  const std::vector<Packet> sent = qp.send_all(0us);
  REQUIRE(sent.size() == 34);  // 100 Gb/s x (10 us + omega) / 4096 B is 33.6.
  CHECK(sent[32].path == 0);
  CHECK(sent[33].path == 1);
}

TEST_CASE("a window of clean ACKs adds epsilon, a mark takes beta from its path, and a loss lambda") {
  const WindowRules rules;
  PathWindows windows = windows_of(rules, 4, 25);
  for (unsigned packet = 0; packet < 101; ++packet) windows.on_ack(one_ack(packet % 4));
  CHECK(windows.whole() == 101);
  const double before = windows.total();
  const int third = windows.of(3);
  for (int mark = 0; mark < 6; ++mark) windows.on_ack(one_ack(3, 1));
  CHECK_THAT(windows.total(), near(before - 3, 1e-12));
  windows.on_loss(3, 2);
  CHECK(windows.of(3) == third - 5);
  CHECK(windows.whole() == windows.of(0) + windows.of(1) + windows.of(2) + windows.of(3));
  for (unsigned path = 0; path < 4; ++path) windows.on_loss(path, 1000);
  CHECK(windows.whole() == 1);
}

TEST_CASE("above the hint's cap the window drains a packet per ACK, then half a packet, and ignores marks") {
  const WindowRules rules;
  PathWindows windows = windows_of(rules, 5, 20);
  windows.set_cap(40);
  for (unsigned packet = 0; packet < 20; ++packet) windows.on_ack(one_ack(packet % 5, 1));
  CHECK(windows.total() == 80);
  for (unsigned packet = 0; packet < 80; ++packet) windows.on_ack(one_ack(packet % 5, 1));
  CHECK(windows.total() == 40);
}

TEST_CASE("the receiver places packets out of order, reports holes in a longer ACK, and shares its rate") {
  QpBench qp("metaroce");
  qp.far.active_senders = 2;
  qp.sender().post(0us, 1000 * 4096);
  const std::vector<Packet> sent = qp.send_all(0us);
  const Packet clean = qp.deliver(5us, sent[0]).at(0);
  CHECK(clean.bytes == 122);
  CHECK(clean.rate_hint_gbps == 34);
  CHECK(qp.deliver(5us, sent[2]).at(0).bytes == 154);
  CHECK(qp.receiver().delivered().packets == 2);
}

TEST_CASE("a path that times out resends from a new source port") {
  const QpBench qp("metaroce");
  qp.sender().post(0us, 100);
  const Packet first = qp.send_all(0us).at(0);
  REQUIRE(qp.sender().wake_time() == 100us);
  qp.sender().wake(100us);
  const Packet second = qp.send_all(100us).at(0);
  CHECK(second.path_sequence == first.path_sequence);
  CHECK(second.source_port != first.source_port);
}

}  // namespace fabricsim
