#pragma once

#include <set>

#include "experiment/experiment.hpp"
#include "experiment/result.hpp"

namespace fabricsim {

/// The state of the hosts during a run, which all its jobs share.
class ServerState {
 public:
  explicit ServerState(const Experiment& experiment);

  /// Queues for a resource inside a server, from `since` on. Returns when that turn will be over.
  Time occupy(ServerModel::Resource resource, Time since, Time duration);
  /// As in Network.
  Time compute(std::span<const GpuId> gpus, Time start, Time work);

  const std::vector<double>& busy_seconds() const { return busy_seconds_; }
  /// The seconds that it has taken for each second's work.
  double pace_of(GpuId gpu) const;
  /// Whether this fault slowed some compute.
  bool has_met(const std::string& fault) const { return met_.contains(fault); }

 private:
  struct Slowed {
    std::vector<const FaultPlan::Placed*> faults;
    double work = 0;  ///< Seconds, like the time that it took.
    double took = 0;
  };

  Time compute(const Slowed& gpu, Time start, Time work);

  std::vector<Time> busy_until_;
  std::vector<double> busy_seconds_;
  std::unordered_map<GpuId, Slowed> slowed_;
  std::set<std::string> met_;
};

}  // namespace fabricsim
