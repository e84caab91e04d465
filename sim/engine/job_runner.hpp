#pragma once

#include <deque>
#include <simgrid/s4u/Semaphore.hpp>

#include "engine/fabric_model.hpp"
#include "engine/server_state.hpp"
#include "experiment/experiment.hpp"
#include "experiment/result.hpp"

namespace fabricsim {

/// One job as a SimGrid actor, and the network as that job sees it.
class JobRunner : public Network {
 public:
  /// Who is to be told about each of the carrier's connections.
  struct Owner {
    JobRunner* job;
    ConnectionId connection;
  };

  struct Context {
    const Experiment& experiment;
    FabricModel& model;
    NetworkBackend& backend;
    std::vector<Owner>& owners;
    ServerState& servers;
  };

  JobRunner(const Context& context, const Experiment::JobPlan& plan, std::unique_ptr<Traffic> traffic);

  /// The actor's body. It returns when nothing that the job began is still under way.
  void live();

  void start_when_due();
  void follow(JobRunner& earlier) { earlier.followers_.push_back(this); }
  void notify(ConnectionId connection, Time time, Notice::Kind kind);
  /// Ends the job because the run is ending.
  void cut_short(Status status, const std::string& reason);

  std::optional<Time> estimate() const { return result_.estimate; }
  Delivery delivered() const;
  JobResult result() const;

  ConnectionId connect(Connection connection) override;
  void send(ConnectionId connection, Bytes size) override;
  void after(Time delay, std::function<void()> action) override;
  void finish() override;
  Time now() const override { return context_.model.now(); }
  Time compute(std::span<const GpuId> gpus, Time start, Time work) override {
    return context_.servers.compute(gpus, start, work);
  }
  Time occupy(ServerModel::Resource resource, Time since, Time duration) override {
    return context_.servers.occupy(resource, since, duration);
  }
  bool takes_plans() const override { return context_.experiment.is_flow(); }
  void carry(const Plan& plan, std::function<void()> on_done) override;

 private:
  struct ConnectionState {
    Connection request;
    Bytes posted = 0;
    std::int64_t unacknowledged = 0;
    std::optional<Time> first_post{};
    Time last_ack{};
    Stopwatch busy{};
    bool in_plan = false;
    bool failed = false;
  };

  /// Has the actor do this at that time.
  void hand_over(Time time, std::function<void()> action);
  /// Opens the connection if this is its first message.
  void count_message(ConnectionId connection, Bytes size);
  void take(ConnectionState& state, Notice::Kind kind);
  void lose(ConnectionState& state, Notice::Kind why);
  std::optional<TimeUse> time_use() const;
  void conclude(Status status, std::string detail);

  Context context_;
  const Experiment::JobPlan& plan_;
  std::unique_ptr<Traffic> traffic_;
  simgrid::s4u::SemaphorePtr has_work_ = simgrid::s4u::Semaphore::create(0);
  std::deque<std::function<void()>> inbox_;
  std::deque<ConnectionState> connections_;
  std::vector<NetworkBackend::Id> opened_;  ///< By connection, once it has a `first_post`.
  std::vector<JobRunner*> followers_;
  std::int64_t under_way_ = 1;  ///< Timers and unacknowledged messages; at first, the job's own start.
  std::size_t failures_ = 0;
  bool abandoned_ = false;
  JobResult result_;
};

}  // namespace fabricsim
