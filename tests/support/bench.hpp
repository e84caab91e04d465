#pragma once

#include <utility>

#include "scenario/reader.hpp"
#include "transport/cc/congestion.hpp"
#include "transport/transport.hpp"

namespace fabricsim {

/// 100 Gb/s with an idle round trip of 10 us.
inline const PathFacts bench_path{.line_rate = gbps(100), .latency = 5us};

template <class Base>
std::shared_ptr<Base> configure(const Kinds<Base>& kinds, const std::string& yaml) {
  std::shared_ptr<Base> made;
  read_settings(load_text("it: " + yaml, "test"), {setting::kinded("it", made, kinds, "")});
  return made;
}

/// A controller on its own, with packets of 1000 bytes.
struct ControllerBench {
  explicit ControllerBench(const std::string& yaml) : settings(configure(congestion_controls(), yaml)) {
    settings->resolve(bench_path, framing);
    controller = settings->start(bench_path, framing);
  }

  double gbps_at(Time now) const {
    controller->catch_up(now);
    return controller->rate().gbps();
  }
  void cnp(Time now) const {
    controller->catch_up(now);
    controller->on_cnp(now);
  }
  double packets() const { return static_cast<double>(controller->window()) / 1000; }

  Framing framing{.mtu = 1000, .ack = 60};
  std::shared_ptr<CongestionControl> settings;
  std::unique_ptr<Controller> controller;
};

/// The two halves of a QP with no fabric between them: the test carries each packet, or loses it.
class QpBench {
 public:
  explicit QpBench(const std::string& yaml) : transport_(configure(transports(), yaml)) {
    transport_->resolve(bench_path);
    qp_ = transport_->open({.source = &near, .destination = &far, .path = bench_path});
  }

  Sender& sender() const { return *qp_.sender; }
  Receiver& receiver() const { return *qp_.receiver; }

  std::vector<Packet> send_all(Time now) const {
    std::vector<Packet> sent;
    while (sender().ready_ports() != 0) sent.push_back(sender().send(now, 0));
    return sent;
  }

  /// Returns the receiver's answers.
  std::vector<Packet> deliver(Time now, Packet packet) {
    receiver().receive(now, packet);
    return std::exchange(far.replies, {});
  }

  Attachments attachments;
  std::vector<Notice> notices;
  Endpoint near{.address = 0, .attachments = &attachments, .notices = &notices, .working_rate = gbps(100)};
  Endpoint far{.address = 1, .attachments = &attachments, .notices = &notices, .working_rate = gbps(100)};

 private:
  std::shared_ptr<Transport> transport_;
  QueuePair qp_;
};

}  // namespace fabricsim
