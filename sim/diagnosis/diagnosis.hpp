#pragma once

#include "diagnosis/telemetry.hpp"

namespace fabricsim {

/// One row of diagnosis.csv. What `value` and `count` are depends on `kind`: see docs/diagnosis.md.
struct Finding {
  std::string job;  ///< Empty if it is about the whole run.
  std::string kind;
  std::string subject;
  double value;
  std::vector<std::string> others{};
  std::optional<std::int64_t> count{};
  bool is_slight = false;  ///< There is little sign that it did any harm.

  /// The others describe any run, healthy or not.
  bool is_cause() const { return kind != "bottleneck" && kind != "time"; }
  /// Something is broken or wrongly set. The other causes are congestion, which sound equipment has too.
  bool is_fault() const {
    return is_cause() && !kind.starts_with("pause_") && kind != "incast" && kind != "hash_collision";
  }
};

/// What a run's counters say about it, as an operator would read them. A cause comes before its effects.
std::vector<Finding> diagnose(const Telemetry& telemetry);

}  // namespace fabricsim
