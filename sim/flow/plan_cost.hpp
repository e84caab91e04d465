#pragma once

#include "flow/critical_path.hpp"
#include "flow/phase_load.hpp"

namespace fabricsim {

/// Prices collectives. One that loses nothing costs the same every time, and is worked out once.
class PlanCostModel {
 public:
  PlanCostModel(FlowContext& context, const ServerModel& servers)
      : context_(context), host_(servers.host()), calculator_(context, servers), critical_path_(host_) {}

  /// `connections` are by wire.
  TransferCost cost(const Plan& plan, std::span<const Paths::Id> connections);
  /// The faults have changed.
  void forget() { known_.clear(); }

 private:
  struct Known {
    std::vector<PhaseLoad> loads;
    std::shared_ptr<const std::vector<Subflow>> subflows;
    std::int64_t hops = 0;
    bool is_lossy = false;
    std::optional<TransferCost> warm{};
  };

  Known weigh(const Plan& plan);
  void follow(const Phase& phase, const PhaseLoad& load, const Pipeline& pipeline, std::int64_t most_slices,
              TransferCost& cost);
  void add_transport(const Pipeline& pipeline, Bytes volume, Paths::Id id, const PhaseLoad::HopLoad& load,
                     HopTiming& timing);

  FlowContext& context_;
  const Host& host_;
  LoadCalculator calculator_;
  CriticalPath critical_path_;
  std::unordered_map<const Plan*, Known> known_;
  std::vector<bool> is_warm_;  ///< By line.
  std::span<const Paths::Id> connections_;
  std::vector<HopTiming> timings_;
  bool met_new_connection_ = false;
};

}  // namespace fabricsim
