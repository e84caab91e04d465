#include "fabric/connections.hpp"

#include <algorithm>

namespace fabricsim {

Connections::Id Connections::open(NodeId source, NodeId destination, const Transport& transport, std::size_t lane,
                                  bool split, int qps, const PcieLimits& pcie, Bytes* tally) {
  const auto id = static_cast<Id>(connections_.size());
  connections_.push_back({static_cast<QpId>(qps_.size()), static_cast<std::uint16_t>(qps), split});
  for (int count = 0; count < qps; ++count) {
    fabric_.open(source, destination, transport, lane, pcie, tally);
    qps_.push_back({id});
  }
  return id;
}

void Connections::post(Time now, Id id, Bytes size) {
  Connection& connection = connections_[id];
  const Bytes piece = connection.split ? piece_of(size, connection.qps) : size;
  Message message{connection.turn, 0};
  do {
    fabric_.post(now, connection.first_qp + connection.turn, std::min(piece, size));
    connection.turn = static_cast<std::uint16_t>((connection.turn + 1) % connection.qps);
    ++message.pieces;
    size -= piece;
  } while (size > 0);
  if (connection.qps == 1) return;
  for (Ring<Message>& awaiting : connection.awaiting) awaiting.push(message);
}

int Connections::count(const Notice& notice) {
  Connection& connection = connections_[owner(notice.qp)];
  if (connection.qps == 1) return 1;
  const std::size_t stage = notice.kind == Notice::Kind::arrived ? 0 : 1;
  ++qps_[notice.qp].pieces_done.at(stage);

  int completed = 0;
  for (Ring<Message>& awaiting = connection.awaiting.at(stage); !awaiting.empty(); awaiting.pop(), ++completed) {
    const Message message = awaiting.front();
    const auto done = [&](unsigned piece) -> int& {
      return qps_[connection.first_qp + (message.first + piece) % connection.qps].pieces_done.at(stage);
    };
    const auto pieces = std::views::iota(0U, unsigned{message.pieces});
    if (std::ranges::any_of(pieces, [&](unsigned piece) { return done(piece) == 0; })) break;
    for (const unsigned piece : pieces) --done(piece);
  }
  return completed;
}

Delivery Connections::delivered(Id id) const {
  Delivery total;
  for (const QpId qp : qps_of(id)) total += fabric_.delivered(qp);
  return total;
}

}  // namespace fabricsim
