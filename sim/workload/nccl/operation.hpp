#pragma once

#include <memory>

#include "core/ring.hpp"
#include "workload/job.hpp"

namespace fabricsim {

/// One performance of a plan.
class Operation : public std::enable_shared_from_this<Operation> {
 public:
  using OnDone = std::function<void(Rank)>;

  Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  /// The rank launches its kernel. It must be done with its communicator's earlier operations.
  virtual void join(Rank rank) = 0;
};

/// A job's connections, and the operations that run on them.
class Nccl {
 public:
  /// Told of the messages on a wire.
  class Listener : public Operation {
   public:
    virtual void on_arrived(std::uint64_t tag, Time posted_at) = 0;
    virtual void on_acknowledged(std::uint64_t tag) = 0;
  };

  Nccl(const ServerModel& servers, const NcclSettings& settings)
      : servers_(servers), splits_messages_(settings.split_data_on_qps) {}

  const ServerModel& servers() const { return servers_; }
  Network& network() const { return *network_; }
  std::vector<PeerConnection>& connections() { return connections_; }

  /// For flows.csv: gives this name to the wires that have none yet.
  void name_connections(const char* name) { names_.resize(connections_.size(), name); }
  /// Once every plan is made.
  void connect(Network& network);
  /// `on_done` is called once for each rank. The operation keeps itself alive while it has work under way.
  std::shared_ptr<Operation> begin(const Plan& plan, Operation::OnDone on_done);
  void send(PeerConnectionId connection, Bytes size, std::shared_ptr<Listener> listener, std::uint64_t tag);

  /// Counts a plan that will be performed so many times towards `demands` and `handovers`.
  void expect(const Plan& plan, double times);
  std::vector<Traffic::Demand> demands() const;
  double handovers() const { return handovers_; }

 private:
  struct Message {
    std::shared_ptr<Listener> listener;
    std::uint64_t tag;
    Time posted_at;
  };

  struct Awaited {
    Ring<Message> arrival;
    Ring<Message> acknowledgment;
  };

  const ServerModel& servers_;
  bool splits_messages_;
  std::vector<PeerConnection> connections_;
  std::vector<const char*> names_;
  std::vector<double> expected_;
  double handovers_ = 0;
  std::vector<Awaited> awaited_;
  Network* network_ = nullptr;
};

/// Sends each slice as a message, and waits as NCCL's kernels and proxy threads do.
std::shared_ptr<Operation> make_sliced_operation(Nccl& nccl, const Plan& plan, Operation::OnDone on_done);

}  // namespace fabricsim
