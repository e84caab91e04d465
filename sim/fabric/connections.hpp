#pragma once

#include <vector>

#include "fabric/fabric.hpp"

namespace fabricsim {

/// Makes one ordered stream of messages out of the one or more QPs that a transport opens for a connection.
class Connections {
 public:
  using Id = std::uint32_t;

  explicit Connections(Fabric& fabric) : fabric_(fabric) {}

  /// With `split`, each message is shared among the QPs; without, whole messages take turns.
  Id open(NodeId source, NodeId destination, const Transport& transport, std::size_t lane, bool split, int qps,
          const PcieLimits& pcie = {}, Bytes* tally = nullptr);
  void post(Time now, Id id, Bytes size);

  /// What each QP takes of a message that is split, except perhaps the last.
  static Bytes piece_of(Bytes size, int qps) {
    constexpr Bytes split_unit = 128;  // As NCCL splits.
    return round_up(divide_up(size, qps), split_unit);
  }

  Id owner(QpId qp) const { return qps_[qp].owner; }
  /// Counts a QP's notice of an arrival or an ACK. Returns how many of the connection's messages that completes.
  int count(const Notice& notice);

  Delivery delivered(Id id) const;
  auto qps_of(Id id) const {
    return std::views::iota(connections_[id].first_qp, connections_[id].first_qp + connections_[id].qps);
  }

 private:
  /// Its pieces went to consecutive QPs, wrapping round.
  struct Message {
    std::uint16_t first;
    std::uint16_t pieces;
  };
  struct Connection {
    QpId first_qp;
    std::uint16_t qps;
    bool split;
    std::uint16_t turn = 0;
    std::array<Ring<Message>, 2> awaiting{};  ///< Arrival, and acknowledgment.
  };
  struct Qp {
    Id owner;
    std::array<int, 2> pieces_done{};  ///< Those not yet counted towards a whole message.
  };

  Fabric& fabric_;
  std::vector<Connection> connections_;
  std::vector<Qp> qps_;
};

}  // namespace fabricsim
