#pragma once

#include "experiment/experiment.hpp"
#include "experiment/result.hpp"

namespace fabricsim {

/// One row of diagnosis.csv.
struct Finding {
  std::string job;  ///< Empty if it is about the whole run.
  std::string kind;
  std::string subject;
  double value;  ///< Its unit depends on `kind`: see docs/results.md.
  std::vector<std::string> others{};

  /// The others describe any run, healthy or not.
  bool is_cause() const { return kind != "bottleneck" && kind != "time"; }
};

/// What a run's counters say about it, as an operator would read them.
std::vector<Finding> diagnose(const Experiment& experiment, const RunResult& result);

}  // namespace fabricsim
