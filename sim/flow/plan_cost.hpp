#pragma once

#include "flow/critical_path.hpp"
#include "flow/cross_traffic.hpp"
#include "flow/phase_load.hpp"

namespace fabricsim {

/// Computes a collective's TransferCost. Without loss that is the same every time, and is cached.
class PlanCostModel {
 public:
  using ContentionAt = std::function<Contention(const Use&)>;

  PlanCostModel(FlowContext& context, const ServerModel& servers);

  /// `connections` is indexed by Hop::connection.
  TransferCost cost(const Plan& plan, std::span<const Paths::Id> connections);
  /// The seconds that cross traffic adds to the plan's critical path, or 0 if the sharing of bandwidth explains them.
  /// The plan must have been costed under the present faults.
  double delay(const Plan& plan, std::span<const Paths::Id> connections, const ContentionAt& contention_at);
  /// Call this whenever the faults have changed.
  void follow_faults();

 private:
  /// The seconds that cross traffic adds to a slice at each resource: their mean and their greatest.
  struct Hindrance {
    double mean = 0;
    double most = 0;
  };

  struct CachedPlan {
    std::vector<PhaseLoad> loads{};
    std::shared_ptr<const std::vector<Subflow>> subflows{};
    std::int64_t hops = 0;
    double slices = 0;  ///< Of a hop, in all phases.
    bool is_lossy = false;
    bool has_only_long_sends = true;
    std::optional<TransferCost> steady_cost{};
    std::optional<double> undisturbed{};  ///< Its time without loss, when followed as briefly as for a delay.
    Hindrance harmless{};                 ///< The greatest so far that did not delay it.
    /// The delay over the mean hindrance, by that mean and the greatest, both rounded.
    std::map<std::pair<double, double>, double> delays_per_hindrance{};
  };

  /// One resource of the plan whose delay is being worked out.
  struct Hindered {
    double seconds = 0;
    Contention contention{};
  };

  CachedPlan examine(const Plan& plan);
  std::optional<TransferCost::Outage> find_outage(const Plan& plan);
  Source source_of(const Plan& plan, const CachedPlan& cached, double seconds);
  void follow(const Phase& phase, const PhaseLoad& load, const Pipeline& pipeline, std::int64_t most_slices,
              TransferCost& cost);
  double resent_in_bursts(const Pipeline& pipeline, Bytes volume, const FlowConnection& connection,
                          const HopTiming& timing);
  double follow_without_loss(const Plan& plan, const CachedPlan& cached, const ContentionAt& contention_at);
  void time_hops(const Phase& phase, const PhaseLoad& load, const Pipeline& pipeline, TransferCost& cost);
  void add_transport(const Pipeline& pipeline, Bytes volume, const FlowConnection& connection,
                     const PhaseLoad::HopLoad& load, HopTiming& timing, TransferCost& cost);
  void add_start_and_loss(const Pipeline& pipeline, Bytes volume, Paths::Id id, std::int64_t slices, HopTiming& timing,
                          TransferCost& cost);
  void add_cross_traffic(const Hop& hop, const std::vector<Use>& uses, const ContentionAt& contention_at,
                         HopTiming& timing);

  FlowContext& context_;
  const ServerModel& servers_;
  LoadCalculator calculator_;
  CriticalPath critical_path_;
  std::map<std::vector<bool>, std::unordered_map<const Plan*, CachedPlan>> caches_;  ///< By the state of the faults.
  std::unordered_map<const Plan*, CachedPlan>* cache_ = nullptr;
  std::vector<bool> has_sent_;  ///< By connection. Only its first use pays for a cold start.
  std::span<const Paths::Id> connections_;
  std::vector<HopTiming> timings_;
  std::unordered_map<std::uint32_t, Hindered> hindered_;  ///< By resource.
  bool met_new_connection_ = false;
};

}  // namespace fabricsim
