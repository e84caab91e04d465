#pragma once

#include "diagnosis/diagnosis.hpp"
#include "experiment/experiment.hpp"
#include "experiment/result.hpp"

namespace fabricsim {

/// The diagnosis of the run's telemetry, and then where each job's connections spent their time.
std::vector<Finding> findings_of(const Experiment& experiment, const RunResult& result);

}  // namespace fabricsim
