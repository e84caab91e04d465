#include "support/bench.hpp"
#include "support/catch.hpp"

namespace fabricsim {

TEST_CASE("RoCEv2 adds 82 bytes on the wire, a RETH on a message's first packet, and pads to 4") {
  const QpBench qp("rocev2");
  qp.sender().post(0us, 2 * 4096 + 1);
  const std::vector<Packet> sent = qp.send_all(0us);
  REQUIRE(sent.size() == 3);
  CHECK(sent[0].bytes == 4096 + 82 + 16);
  CHECK(sent[1].bytes == 4096 + 82);
  CHECK(sent[2].bytes == 4 + 82);
}

TEST_CASE("the go-back-N receiver sends one NAK per gap, and acknowledges duplicates") {
  QpBench qp("{kind: rocev2, ack_every: 100}");
  qp.sender().post(0us, 6 * 4096);
  const std::vector<Packet> sent = qp.send_all(0us);
  CHECK(qp.deliver(1us, sent[0]).empty());

  const std::vector<Packet> nak = qp.deliver(2us, sent[2]);
  REQUIRE(nak.size() == 1);
  CHECK(nak[0].kind == PacketKind::nak);
  CHECK(nak[0].sequence == 1);
  CHECK(qp.deliver(3us, sent[3]).empty());
  CHECK(qp.receiver().delivered().packets == 1);

  const std::vector<Packet> ack = qp.deliver(4us, sent[0]);
  REQUIRE(ack.size() == 1);
  CHECK(ack[0].kind == PacketKind::ack);
  CHECK(ack[0].sequence == 1);

  qp.sender().receive(5us, nak[0]);
  const std::vector<Packet> resent = qp.send_all(5us);
  CHECK(resent.size() == 5);
  CHECK(qp.deliver(6us, resent[0]).empty());
  CHECK((qp.deliver(7us, resent[2]).at(0).kind == PacketKind::nak));
}

TEST_CASE("a silent QP times out after 4 ms, and fails on its eighth timeout") {
  const QpBench qp("{kind: rocev2, timeout_jitter: 0}");
  qp.sender().post(0us, 100);
  for (Time now = 0ms; now < 32ms; now += 4ms) {
    REQUIRE(qp.send_all(now).size() == 1);
    REQUIRE(qp.notices.empty());
    REQUIRE(qp.sender().wake_time() == now + 4ms);
    qp.sender().wake(now + 4ms);
  }
  CHECK(qp.notices.at(0).kind == Notice::Kind::retries_exhausted);
}

TEST_CASE("adaptive retransmission doubles a short timeout up to the QP's, and only then uses retries") {
  const QpBench qp("{kind: rocev2, first_timeout: 1ms, timeout: 6ms, retries: 1, timeout_jitter: 0}");
  qp.sender().post(0us, 100);
  std::vector<Time> expiries;
  for (Time now{}; qp.notices.empty(); qp.sender().wake(now)) {
    qp.send_all(now);
    expiries.push_back(now = qp.sender().wake_time());
  }
  CHECK(expiries == std::vector<Time>{1ms, 3ms, 7ms, 13ms, 19ms});
}

TEST_CASE("CNPs are spaced, and a mark inside the interval is answered at its end") {
  QpBench qp("{kind: rocev2, ack_every: 100, cc: {preset: paper}}");
  qp.sender().post(0us, 3 * 4096);
  std::vector<Packet> sent = qp.send_all(0us);
  sent[0].marks = sent[1].marks = 1;
  const std::vector<Packet> first = qp.deliver(10us, sent[0]);
  CHECK(first.at(0).kind == PacketKind::cnp);
  CHECK(first.at(0).bytes == 98);
  CHECK(qp.deliver(11us, sent[1]).empty());
  REQUIRE(qp.receiver().wake_time() == 60us);
  qp.receiver().wake(60us);
  CHECK((qp.far.replies.at(0).kind == PacketKind::cnp));
}

}  // namespace fabricsim
