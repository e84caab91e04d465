// InfiniBand's reliable connection, on its own links and carried over Ethernet as RoCEv2.

#include "transport/go_back_n.hpp"

namespace fabricsim {
namespace {

// Preamble 8, Ethernet 14, IPv4 20, UDP 8, BTH 12, ICRC 4, FCS 4, gap 12; a RETH of 16 on a write's first packet.
constexpr Framing rocev2_headers{
    .mtu = 4096, .overhead = 82, .first_packet_extra = 16, .ack = 86, .pads_to_words = true};

// LRH 8, BTH 12, ICRC 4, VCRC 2; an ACK adds an AETH of 4.
constexpr Framing infiniband_headers{
    .mtu = 4096, .overhead = 26, .first_packet_extra = 16, .ack = 30, .pads_to_words = true};

class ReliableConnection : public StreamTransport {
 public:
  using StreamTransport::StreamTransport;

  QueuePair open(const QpSetup& setup) const override { return open_go_back_n(setup, *this, rules_); }
  std::optional<Named<std::string>> idle_key() const override {
    if (port_holdoff_ == usual_port_holdoff) return std::nullopt;
    return {{"port_holdoff", "go-back-N cannot tell which port has gone silent"}};
  }

 protected:
  Settings declare_recovery() override {
    return {
        setting::count("retries", rules_.retries, "Timeouts and NAKs in a row, without progress, that the QP survives.")
            .within(0, 1000),
        setting::time("first_timeout", rules_.first_timeout,
                      "Adaptive retransmission: the timer starts here and doubles up to `timeout`. Only full timeouts "
                      "use a retry.")
            .within(shortest_timeout, longest_timeout)
            .otherwise("off"),
        setting::word("recovery", rules_.rewind, {"go-back-n", "go-back-0"},
                      "Resend from the gap, or from the start of its message."),
        setting::count("reorder_window", rules_.reorder_window,
                       "How many packets past a gap the receiver places before it sends a NAK.")
            .within(0, 65536)
            .otherwise("4096 where the switches reorder, and otherwise 0")
            .protocol_specific(),
    };
  }

  void resolve_recovery(const PathFacts& longest) override {
    constexpr int coalesced_acks = 16;
    default_to(ack_every_, cc().is_clocked_by_acks() ? 1 : coalesced_acks);
    default_to(timeout_, std::max(usual_timeout, 4 * framing().round_trip(longest)));
    // The retry limit normally ends a QP. This catches one that is never let send, or that restarts for ever.
    default_to(give_up_, std::max<Time>(1s, scaled(timeout(), 2.0 * (rules_.retries + 2))));
    if (rules_.first_timeout > timeout()) {
      throw InputError("first_timeout", "this must not exceed `timeout`, " + show(timeout()));
    }
    if (rules_.rewind == Rewind::to_message_start && rules_.reorder_window > 0) {
      throw InputError("recovery", "go-back-0 places nothing out of order; set reorder_window to 0");
    }
  }

  GoBackRules rules_;
};

class Rocev2 : public ReliableConnection {
 public:
  Rocev2() : ReliableConnection(rocev2_headers, "dcqcn") { rules_.reorder_window = 0; }
  FlowControl flow_control() const override { return FlowControl::pause; }
};

class InfiniBand : public ReliableConnection {
 public:
  InfiniBand() : ReliableConnection(infiniband_headers, "none") {}
  FlowControl flow_control() const override { return FlowControl::credit; }
};

}  // namespace

std::shared_ptr<Transport> make_infiniband() { return std::make_shared<InfiniBand>(); }
std::shared_ptr<Transport> make_rocev2() { return std::make_shared<Rocev2>(); }

}  // namespace fabricsim
