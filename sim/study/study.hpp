#pragma once

#include "engine/experiment.hpp"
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
  bool selected = true;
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

  /// Leaves out all other designs. Throws InputError for a name that is not a design's.
  void select_designs(const std::vector<std::string>& names);

  const Scenario& scenario() const { return scenario_; }
  const std::vector<Case>& cases() const { return cases_; }
  /// Of the selected cases, in the order of the result files.
  std::vector<Run> runs() const;
  std::vector<std::string> warnings() const;

  /// "design 'A', size = 1MB", leaving out what never varies.
  std::string describe(const Case& one) const;
  /// Whether the case has these values. Throws InputError for a key that is not swept.
  bool is_at(const Case& one, const std::vector<Named<std::string>>& values) const;
  /// Whether --set has fixed any of these keys, and so may have removed the values from the sweep.
  bool is_fixed(const std::vector<Named<std::string>>& values) const;

 private:
  Case prepare(Point& point);
  std::vector<Named<std::string>> default_baseline() const;
  void link_baselines();
  std::size_t column_of(const std::string& key) const;

  Scenario scenario_;
  std::map<std::string, std::shared_ptr<const Site>> sites_;
  std::vector<Case> cases_;
};

}  // namespace fabricsim
