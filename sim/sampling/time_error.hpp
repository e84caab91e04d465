#pragma once

#include "sampling/sampler.hpp"
#include "workload/job.hpp"

namespace fabricsim {

/// As `Network::compute`.
using ComputeTime = std::function<Time(std::span<const GpuId>, Time start, Time work)>;

/// Half the 95% interval of a finished job's time, as a share of it. The job runs again a few dozen times without a
/// network, with times for its collectives that the samples make as likely as those that it had. That shows how much
/// of their error hides behind compute, and how much the slowest of them decides.
double estimate_time_error(const Sampler& sampler, std::size_t job, Traffic& traffic, Time start,
                           const ComputeTime& compute, bool has_hashed_routes, Random random);

}  // namespace fabricsim
