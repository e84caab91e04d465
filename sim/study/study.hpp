#pragma once

#include "engine/cost.hpp"
#include "engine/result.hpp"
#include "scenario/scenario.hpp"

namespace fabricsim {

/// One design at one sweep point, ready to run.
struct Case {
  std::string design;
  std::vector<SweptValue> swept;
  std::vector<std::size_t> position;
  std::unique_ptr<Experiment> experiment;
  Workload workload;                      ///< With the first seed.
  std::optional<std::size_t> baseline{};  ///< The case that its throughput is measured against.
  bool needs_healthy_twin = false;        ///< It trains under faults, and no other case is the same without them.
  Cost cost{};                            ///< Of one run.

  /// Every setting, with the defaults worked out.
  const Entry& resolved_settings() const;
  mutable std::optional<Entry> resolved{};
};

struct Run {
  std::size_t case_index;
  std::uint64_t seed;
  std::optional<RunResult> result{};
};

/// A scenario, wholly checked: designs x sweep x seeds.
class Study {
 public:
  /// Throws LocatedError.
  explicit Study(Scenario scenario);

  const Scenario& scenario() const { return scenario_; }
  const std::vector<Case>& cases() const { return cases_; }
  /// In the order of the result files.
  std::vector<Run> runs() const;
  std::vector<std::string> warnings() const;
  const Cost& cost(const Run& run) const { return cases_[run.case_index].cost; }
  /// Whether it keeps time series.
  bool is_recorded(const Run& run) const;

  /// "packet", "flow" or "packet and flow".
  std::string describe_fidelity() const;
  /// "design 'A', size = 1MB", leaving out what never varies.
  std::string describe(const Case& one) const;
  /// Whether the case has these values. Throws InputError for a key that is not swept.
  bool is_at(const Case& one, const std::vector<Named<std::string>>& values) const;
  /// Whether --design, or --set on one of these keys, may have left out the cases that have these values.
  bool may_be_left_out(const std::vector<Named<std::string>>& values) const;

 private:
  Case prepare(Point& point);
  void choose_fidelity();
  std::vector<Named<std::string>> default_baseline() const;
  void link_baselines();
  std::size_t column_of(const std::string& key) const;

  Scenario scenario_;
  std::map<std::string, std::shared_ptr<const Site>> sites_;
  std::vector<Case> cases_;
  std::optional<std::string> fidelity_note_;
};

}  // namespace fabricsim
