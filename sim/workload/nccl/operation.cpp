#include "workload/nccl/operation.hpp"

namespace fabricsim {
namespace {

/// Starts when the last rank has joined, and ends for all together.
class WholeOperation : public Operation {
 public:
  WholeOperation(Nccl& nccl, const Plan& plan, OnDone on_done)
      : nccl_(nccl), plan_(plan), on_done_(std::move(on_done)) {}

  void join(Rank /*rank*/) override {
    if (++joined_ < plan_.ranks) return;
    const auto end = [this, alive = shared_from_this()] {
      for (Rank rank = 0; rank < plan_.ranks; ++rank) on_done_(rank);
    };
    nccl_.network().after(nccl_.servers().host().launch, [this, end] {
      if (plan_.phases.empty()) return end();
      nccl_.network().carry(plan_, end);
    });
  }

 private:
  Nccl& nccl_;
  const Plan& plan_;
  OnDone on_done_;
  Rank joined_ = 0;
};

}  // namespace

void Nccl::connect(Network& network) {
  network_ = &network;
  name_connections("");
  if (!network.takes_plans()) awaited_.resize(connections_.size());
  for (PeerConnectionId id = 0; id < connections_.size(); ++id) {
    const auto on_arrived = [this, id] {
      const Message message = awaited_[id].arrival.pop();
      message.listener->on_arrived(message.tag, message.posted_at);
    };
    const auto on_acknowledged = [this, id] {
      const Message message = awaited_[id].acknowledgment.pop();
      message.listener->on_acknowledged(message.tag);
    };
    const PeerConnection& connection = connections_[id];
    network.connect({.from = connection.from,
                     .to = connection.to,
                     .splits_messages = splits_messages_,
                     .name = names_[id],
                     .on_arrived = on_arrived,
                     .on_acknowledged = on_acknowledged,
                     .from_gpu = connection.from_gpu,
                     .to_gpu = connection.to_gpu,
                     .waits_for_pcie = true});
  }
}

std::shared_ptr<Operation> Nccl::begin(const Plan& plan, Operation::OnDone on_done) {
  if (network_->takes_plans()) return std::make_shared<WholeOperation>(*this, plan, std::move(on_done));
  return make_sliced_operation(*this, plan, std::move(on_done));
}

void Nccl::send(PeerConnectionId connection, Bytes size, std::shared_ptr<Listener> listener, std::uint64_t tag) {
  const Message message{std::move(listener), tag, network_->now()};
  awaited_[connection].arrival.push(message);
  awaited_[connection].acknowledgment.push(message);
  network_->send(connection, size);
}

void Nccl::expect(const Plan& plan, double times) {
  expected_.resize(connections_.size());
  for (const Phase& phase : plan.phases) {
    for (const Pipeline& pipeline : phase.pipelines) {
      handovers_ += times * static_cast<double>(pipeline.schedule.slices() * std::ssize(phase.hops_of(pipeline)));
    }
  }
  plan.for_each_crossing([&](const Pipeline& /*pipeline*/, const Hop& hop, Bytes volume) {
    expected_[hop.connection] += times * static_cast<double>(volume);
  });
}

std::vector<Traffic::Demand> Nccl::demands() const {
  std::vector<Traffic::Demand> all;
  all.reserve(expected_.size());
  for (PeerConnectionId id = 0; id < expected_.size(); ++id) {
    all.push_back({connections_[id].from, connections_[id].to, std::llround(std::min(1e18, expected_[id]))});
  }
  return all;
}

}  // namespace fabricsim
