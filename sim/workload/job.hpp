#pragma once

#include "core/random.hpp"
#include "workload/graph/timeline.hpp"
#include "workload/model.hpp"
#include "workload/network.hpp"
#include "workload/training/report.hpp"

namespace fabricsim {

/// How a collective's speed is stated, as nccl-tests states it.
struct CollectiveSize {
  Bytes size;
  double bus_factor;
  Method method;
};

/// A job, laid out on hosts for one seed.
class Traffic {
 public:
  struct Demand {
    NodeId from;
    NodeId to;
    Bytes bytes;
    std::string key{};  ///< Where the job's settings ask for it.
  };

  /// What is known of it before it runs.
  struct Facts {
    std::string description;                     ///< What was chosen for it, for `check`.
    std::vector<std::string> caveats{};          ///< What the model leaves out that the user should know of.
    std::vector<GpuId> gpus{};                   ///< By rank, if it has ranks.
    std::optional<CollectiveSize> collective{};  ///< If it is one collective, repeated.
    std::optional<TrainingReport> training{};    ///< All but its times.
    std::int64_t iterations = 1;
    bool is_program = false;

    /// Whether a connection can be idle and yet have more to send.
    bool reuses_connections() const { return collective || training || is_program; }
  };

  explicit Traffic(Facts its_facts) : facts(std::move(its_facts)) {}
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  virtual ~Traffic() = default;

  /// What it will send, connection by connection.
  virtual std::vector<Demand> demands() const = 0;
  /// How often its collectives pass a slice from one thread block to another. Each is an event at packet fidelity.
  double slice_hops() const;
  /// Calls `action(plan, times)` for each of its collectives. One that has NVLink to itself counts once, since its time
  /// is reused.
  virtual void for_each_plan(const std::function<void(const Plan&, double)>& /*action*/) const {}

  virtual void start(Network& network) = 0;

  /// The mean time that its ranks have spent on each activity, for each step.
  virtual std::array<double, activities> seconds() const { return {}; }
  /// What a few of its ranks did.
  virtual std::vector<Span> spans() const { return {}; }
  /// If the network asked for one, and it has ranks.
  virtual const Timeline* timeline() const { return nullptr; }
  /// When each iteration or step ended for its last rank, if it has several.
  virtual std::vector<Time> iteration_ends() const { return {}; }
  /// Who is waiting for what, for a job that did not finish; empty if it has nothing to add.
  virtual std::string describe_waits(const ServerModel& /*servers*/) const { return ""; }

  const Facts facts;
};

struct Cluster {
  const Topology& topology;
  const Places& places;
  const ServerModel& servers;
  const NcclSettings& nccl;
  std::vector<bool> taken;  ///< Hosts that earlier jobs named or were dealt.
};

/// One entry under `jobs`.
struct Job : Kinded {
  Time start{};
  std::optional<std::string> after;

  Settings declare() final;
  /// Throws InputError.
  virtual std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const = 0;
  /// Whether it is a user's MPI or S4U program.
  virtual bool is_program() const { return false; }
  /// For the scenario layer to fill in from its `config`.
  virtual Transformer* model() { return nullptr; }
  /// Of a training job.
  virtual const Reliability* reliability() const { return nullptr; }
  virtual std::int64_t steps() const { return 1; }
  /// A training job like this one, with so many steps and no campaign.
  virtual std::shared_ptr<Job> with_steps(std::int64_t /*steps*/) const { return nullptr; }
  /// Those of its keys that are set, but that its other settings leave with nothing to do.
  virtual std::vector<std::string> idle_keys() const { return {}; }

 protected:
  virtual Settings declare_own() = 0;
};

const Kinds<Job>& job_kinds();

}  // namespace fabricsim
