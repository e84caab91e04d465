#pragma once

#include "fabric/node.hpp"

namespace fabricsim {

/// Where the PCIe link at one end of a QP is slower than the NIC's ports, its rate for payload.
struct PcieLimits {
  std::optional<Rate> send;
  std::optional<Rate> receive;
};

/// A QP's two halves, each with what its NIC keeps about it.
struct QpTable {
  static constexpr std::uint32_t no_timer = ~0U;

  struct Sending {
    std::unique_ptr<Sender> sender;
    Time timer_at = never;  ///< As in the NIC's timers, where it is less often in the cache.
    std::uint32_t timer = no_timer;
    PortMask waiting_on = 0;  ///< Ports in whose round-robin queue it is.
    bool has_slow_pcie = false;
  };
  struct Receiving {
    std::unique_ptr<Receiver> receiver;
    std::uint32_t timer = no_timer;
    bool has_slow_pcie = false;
  };
  struct Pcie {
    PcieLimits limits;
    Time fetched_at{};  ///< When the sender's next packet will have come over PCIe.
  };

  std::vector<Sending> sending;
  std::vector<Receiving> receiving;
  std::vector<Pcie> pcie;  ///< Up to the last QP that has a limit.
};

/// Runs a host interface's QPs. Each port sends control packets first, then one packet from each ready QP in turn.
class Nic : public Node {
 public:
  Nic(NodeId id, const FabricContext& fabric_context, QpTable& qps);

  void process(const Arrivals& arrivals, Time end, ThreadContext& context);
  /// Hands a message to one of this NIC's senders at a time to come.
  void post(Time time, QpId qp, Bytes size) {
    schedule({.time = time, .kind = Task::Kind::post, .qp = qp, .size = size});
  }

  Endpoint& endpoint() { return endpoint_; }
  const Endpoint& endpoint() const { return endpoint_; }
  PortCounters counters(PortIndex index, Time now) const;

 private:
  friend class Node;

  struct TimerOwner {
    enum class Kind : std::uint8_t { sender, receiver, receive_buffer };
    QpId qp;
    Kind kind;
  };

  /// Data that waits for PCIe.
  struct ReceiveBuffer {
    std::uint32_t timer;
    std::vector<Bytes> held;     ///< By port and lane.
    std::vector<unsigned> full;  ///< By port: the lanes that are paused for it.
    PacketStore::Queue queue{};
  };

  void prefetch_qps(const Arrivals& arrivals) const;
  void prefetch_next_senders(const Ring<QpId>& round_robin) const;
  void serve_next_port();
  void fire_timer();
  void receive(Time now, Packet& packet, std::size_t arrival);
  void accept_data(Time now, Packet& data);
  void send_data(Time now, PortIndex index, unsigned lane);
  void wake(Time now, std::uint32_t slot);
  void take_task(Time now);
  void follow_faults(Time now);
  void update_pausing(Time now, PortIndex index);

  // In pcie.cpp.
  bool awaits_fetch(Time now, QpId qp);
  void fetch_next(Time now, const Packet& sent);
  void buffer(Time now, Packet& data);
  void start_draining(Time now);
  void drain(Time now);

  /// After an event: queue what the sender or receiver has to send, and set its timer.
  void poll_sender(Time now, QpId qp);
  void poll_receiver(Time now, QpId qp);
  void set_timer(QpTable::Sending& sending, Time time) { timers_.set(sending.timer, sending.timer_at = time); }
  std::uint32_t add_timer(TimerOwner owner);

  QpTable& qps_;
  std::vector<Ring<QpId>> round_robins_;  ///< By port and lane.
  std::vector<TimerOwner> timer_owners_;
  Endpoint endpoint_;
  Time fetching_until_{};
  std::unique_ptr<ReceiveBuffer> receive_buffer_;  ///< Made when first needed.
};

}  // namespace fabricsim
