#include "engine/collectives.hpp"

#include "engine/job_runner.hpp"

namespace fabricsim {

Collectives::Collectives(JobRunner& job, const PeerConnections& peers)
    : job_(job), peers_(peers), in_flight_(job.experiment().is_flow() ? 0 : peers.all.size()) {
  for (PeerConnectionId id = 0; id < peers.all.size(); ++id) {
    const auto on_arrived = [this, id] {
      const Slice slice = in_flight_[id].unarrived.pop();
      slice.listener->on_arrived(slice.tag, slice.posted_at);
    };
    const auto on_acknowledged = [this, id] {
      const Slice slice = in_flight_[id].unacknowledged.pop();
      slice.listener->on_acknowledged(slice.tag);
    };
    const PeerConnection& peer = peers.all[id];
    job.connect({.from = peer.from,
                 .to = peer.to,
                 .splits_messages = peers.split_messages,
                 .name = peers.names[id],
                 .on_arrived = on_arrived,
                 .on_acknowledged = on_acknowledged,
                 .from_gpu = peer.from_gpu,
                 .to_gpu = peer.to_gpu,
                 .waits_for_pcie = true});
  }
}

void Collectives::send(PeerConnectionId connection, Bytes size, std::shared_ptr<Listener> listener, std::uint64_t tag) {
  const Slice slice{std::move(listener), tag, job_.now()};
  in_flight_[connection].unarrived.push(slice);
  in_flight_[connection].unacknowledged.push(slice);
  job_.send(connection, size);
}

}  // namespace fabricsim
