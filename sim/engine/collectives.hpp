#pragma once

#include "core/ring.hpp"
#include "workload/network.hpp"

namespace fabricsim {

class JobRunner;

/// The connections of one job's collectives, and the slices under way on them.
class Collectives {
 public:
  /// An operation that sends slices, and is told what becomes of them.
  class Listener : public Operation {
   public:
    virtual void on_arrived(std::uint64_t tag, Time posted_at) = 0;
    virtual void on_acknowledged(std::uint64_t tag) = 0;
  };

  Collectives(JobRunner& job, const PeerConnections& peers);
  Collectives(const Collectives&) = delete;
  Collectives& operator=(const Collectives&) = delete;

  JobRunner& job() const { return job_; }
  const PeerConnection& connection(PeerConnectionId id) const { return peers_.all[id]; }

  void send(PeerConnectionId connection, Bytes size, std::shared_ptr<Listener> listener, std::uint64_t tag);

 private:
  struct Slice {
    std::shared_ptr<Listener> listener;
    std::uint64_t tag;
    Time posted_at;
  };

  struct InFlight {
    Ring<Slice> unarrived;
    Ring<Slice> unacknowledged;
  };

  JobRunner& job_;
  const PeerConnections& peers_;
  std::vector<InFlight> in_flight_;  ///< By connection.
};

/// How a collective is carried out, which depends on the fidelity.
using MakeOperation = std::function<std::shared_ptr<Operation>(Collectives&, const Plan&, Operation::OnDone)>;

/// Hands the whole plan to the flow back end.
std::shared_ptr<Operation> make_whole_operation(Collectives& collectives, const Plan& plan, Operation::OnDone on_done);

/// Follows a sliced operation, and can start it midway or end it early.
class SliceObserver {
 public:
  SliceObserver() = default;
  SliceObserver(const SliceObserver&) = delete;
  SliceObserver& operator=(const SliceObserver&) = delete;
  virtual ~SliceObserver() = default;

  /// The slices before this one count as copied, sent and received.
  virtual std::int64_t first_slice(std::size_t phase, const Pipeline& pipeline) const = 0;
  /// Whether a thread block must wait before it copies this slice.
  virtual bool is_too_far_ahead(std::size_t phase, const Pipeline& pipeline, std::int64_t slice) const = 0;
  /// A thread block is done with a slice.
  virtual void on_copied(std::size_t phase, const Pipeline& pipeline, std::int64_t slice) = 0;
  virtual void on_sent(PeerConnectionId connection, Bytes size) = 0;

  bool has_stopped = false;                    ///< Then no more slices are copied or sent.
  std::vector<std::function<void()>> waiting;  ///< Each lets a thread block that was too far ahead try again.
};

/// Sends each slice as a message, and waits as NCCL's kernels and proxy threads do.
std::shared_ptr<Operation> make_sliced_operation(Collectives& collectives, const Plan& plan, Operation::OnDone on_done);
std::shared_ptr<Operation> make_observed_operation(Collectives& collectives, const Plan& plan,
                                                   Operation::OnDone on_done, std::shared_ptr<SliceObserver> observer);

}  // namespace fabricsim
