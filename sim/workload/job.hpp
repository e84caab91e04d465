#pragma once

#include "core/random.hpp"
#include "workload/network.hpp"
#include "workload/training/rank_timeline.hpp"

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

  Traffic() = default;
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  virtual ~Traffic() = default;

  /// What it will send, connection by connection.
  virtual std::vector<Demand> demands() const = 0;
  virtual void start(Network& network) = 0;

  virtual std::int64_t iterations() const { return 1; }
  virtual std::optional<CollectiveSize> collective() const { return std::nullopt; }
  virtual std::optional<TrainingReport> training() const { return std::nullopt; }
  /// What a few of its ranks did, if it has compute.
  virtual std::vector<Span> spans() const { return {}; }
  /// Who is waiting for what, for a job that did not finish; empty if it has nothing to add.
  virtual std::string describe_waits() const { return ""; }
  /// By rank, if it has ranks.
  virtual std::vector<GpuId> gpus() const { return {}; }
  /// What was chosen for it, for `check`.
  virtual std::string describe() const = 0;
  /// What the model leaves out that the user should know of.
  virtual std::optional<std::string> caveat() const { return std::nullopt; }
  /// The slices that its collectives hand from station to station, which cost packet fidelity time as packets do.
  virtual double handovers() const { return 0; }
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
  /// Those of its keys that are set, but that its other settings leave with nothing to do.
  virtual std::vector<std::string> idle_keys() const { return {}; }

 protected:
  virtual Settings declare_own() = 0;
};

const Kinds<Job>& job_kinds();

}  // namespace fabricsim
