#pragma once

#include "flow/critical_path.hpp"
#include "flow/phase_load.hpp"

namespace fabricsim {

/// Computes a collective's TransferCost. Without loss that is the same every time, and is cached.
class PlanCostModel {
 public:
  PlanCostModel(FlowContext& context, const ServerModel& servers)
      : context_(context), host_(servers.host()), calculator_(context, servers), critical_path_(host_) {}

  /// `connections` is indexed by Hop::connection.
  TransferCost cost(const Plan& plan, std::span<const Paths::Id> connections);
  /// Clears the cache, for when the faults have changed.
  void clear_cache() { cache_.clear(); }

 private:
  struct CachedPlan {
    std::vector<PhaseLoad> loads;
    std::shared_ptr<const std::vector<Subflow>> subflows;
    std::int64_t hops = 0;
    bool is_lossy = false;
    std::optional<TransferCost> steady_cost{};
  };

  CachedPlan compute_load(const Plan& plan);
  void follow(const Phase& phase, const PhaseLoad& load, const Pipeline& pipeline, std::int64_t most_slices,
              TransferCost& cost);
  void add_transport(const Pipeline& pipeline, Bytes volume, Paths::Id id, const PhaseLoad::HopLoad& load,
                     HopTiming& timing);

  FlowContext& context_;
  const Host& host_;
  LoadCalculator calculator_;
  CriticalPath critical_path_;
  std::unordered_map<const Plan*, CachedPlan> cache_;
  std::vector<bool> has_sent_;  ///< By connection. Only its first use pays for a cold start.
  std::span<const Paths::Id> connections_;
  std::vector<HopTiming> timings_;
  bool met_new_connection_ = false;
};

}  // namespace fabricsim
