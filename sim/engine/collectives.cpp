#include "engine/collectives.hpp"

#include "engine/job_runner.hpp"

namespace fabricsim {
namespace {

/// Starts when the last rank has joined, and ends for all together.
class WholeOperation : public Operation {
 public:
  WholeOperation(JobRunner& job, const Plan& plan, OnDone on_done)
      : job_(job), plan_(plan), on_done_(std::move(on_done)) {}

  void join(Rank /*rank*/) override {
    if (++joined_ < plan_.ranks) return;
    const auto end = [this, alive = shared_from_this()] {
      for (Rank rank = 0; rank < plan_.ranks; ++rank) on_done_(rank);
    };
    job_.after(job_.experiment().servers().host().launch, [this, end] {
      if (plan_.phases.empty()) return end();
      job_.transfer(plan_, end);
    });
  }

 private:
  JobRunner& job_;
  const Plan& plan_;
  OnDone on_done_;
  Rank joined_ = 0;
};

}  // namespace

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

std::shared_ptr<Operation> Collectives::begin(const Plan& plan, Operation::OnDone on_done) {
  if (job_.experiment().is_flow()) return std::make_shared<WholeOperation>(job_, plan, std::move(on_done));
  return make_sliced_operation(*this, plan, std::move(on_done));
}

void Collectives::send(PeerConnectionId connection, Bytes size, std::shared_ptr<Listener> listener, std::uint64_t tag) {
  const Slice slice{std::move(listener), tag, job_.now()};
  in_flight_[connection].unarrived.push(slice);
  in_flight_[connection].unacknowledged.push(slice);
  job_.send(connection, size);
}

}  // namespace fabricsim
