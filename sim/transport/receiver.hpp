#pragma once

#include "transport/endpoint.hpp"

namespace fabricsim {

struct Delivery {
  Bytes bytes = 0;
  std::int64_t packets = 0;

  void operator+=(const Delivery& more) {
    bytes += more.bytes;
    packets += more.packets;
  }
};

/// The receiving half of a QP. It answers through its NIC's `replies`.
class Receiver {
 public:
  Receiver(const QpSetup& setup, const Framing& framing)
      : nic_(*setup.destination),
        tally_(setup.tally),
        id_(setup.id),
        source_(setup.source->address),
        ack_size_(static_cast<std::uint16_t>(framing.ack)) {}
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  virtual ~Receiver() = default;

  /// It may move the packet's attachment to a reply.
  virtual void receive(Time now, Packet& packet) = 0;
  /// Prefetches what else this packet will touch.
  virtual void prefetch_for(const Packet& /*data*/) const {}
  virtual void wake(Time /*now*/) {}
  Time wake_time() const { return wake_time_; }

  /// Distinct data handed to memory so far.
  const Delivery& delivered() const { return delivered_; }

 protected:
  Endpoint& nic() const { return nic_; }
  void wake_at(Time time) { wake_time_ = time; }
  bool is_marked(const Packet& data) const { return data.marks != 0 && !nic_.ignores_marks; }

  /// Queues an answer that goes back by the port and source port that `data` came by.
  Packet& reply(const Packet& data, PacketKind kind, Sequence sequence) {
    Packet& answer = nic_.replies.emplace_back();
    answer.qp = id_;
    answer.destination = source_;
    answer.path = data.path;
    answer.sequence = static_cast<std::uint32_t>(sequence);
    answer.stamp = data.stamp;
    answer.bytes = ack_size_;
    answer.source_port = data.source_port;
    answer.port = data.port;
    answer.ports_up = nic_.ports_up;
    answer.kind = kind;
    answer.lane = data.lane;
    return answer;
  }

  void attach_sack(Packet& ack, const Sack& sack) const {
    Attachment& attachment = nic_.attachments->attach(ack);
    attachment.has_sack = true;
    attachment.sack = sack;
  }

  void deliver(Time now, Delivery data, int messages_completed) {
    delivered_ += data;
    if (tally_ != nullptr) *tally_ += data.bytes;
    for (int count = 0; count < messages_completed; ++count) nic_.notices->push_back({now, id_, Notice::Kind::arrived});
  }

 private:
  Endpoint& nic_;
  Bytes* tally_;
  Time wake_time_ = never;
  Delivery delivered_;
  QpId id_;
  std::uint32_t source_;
  std::uint16_t ack_size_;
};

}  // namespace fabricsim
