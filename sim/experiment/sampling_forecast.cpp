// The constants were chosen with the cases of bench/sampled_cases.py in view. They decide only estimates.

#include "experiment/sampling_forecast.hpp"

#include "experiment/estimate.hpp"
#include "sampling/sampler.hpp"
#include "sampling/thresholds.hpp"

namespace fabricsim {
namespace {

/// Up to a limit, beyond which everything is played anyway.
double changes_within(const FaultSchedule& schedule, Time length) {
  constexpr int most = 1000;
  int changes = 0;
  for (Time time = schedule.next_change({}); time < length && changes < most; time = schedule.next_change(time)) {
    ++changes;
  }
  return changes;
}

}  // namespace

SamplingForecast::SamplingForecast(const Experiment& experiment, const std::vector<std::unique_ptr<Traffic>>& traffic) {
  double packets = 0;
  double plain_bytes = 0;
  double collective_bytes = 0;
  Time length{};
  for (const Experiment::JobPlan& job : experiment.jobs()) {
    const Traffic& its = *traffic[job.index];
    if (job.transport->settles_slowly()) {
      settling_bytes_ = static_cast<double>(experiment.topology().capacity(0).bytes_in(threshold::slow_settling_time));
    }
    const double before = collective_bytes;
    its.for_each_plan([&](const Plan& plan, double times) {
      const Bytes sent = PlanVolume(plan).sent;
      collective_bytes += times * static_cast<double>(sent);
      packets += times * static_cast<double>(divide_up(sent, job.transport->framing().mtu));
    });
    if (collective_bytes == before) {
      for (const Traffic::Demand& demand : its.demands()) plain_bytes += static_cast<double>(demand.bytes);
    } else if (!experiment.faults().faults().empty()) {
      const Time each = estimate_time(its, experiment.topology(), job.transport->framing()).value_or(Time{});
      length = std::max(length, job.job->start + scaled(each, static_cast<double>(its.facts.iterations)));
    }
  }
  allowed_share_ = experiment.settings().sampling.played_share(packets);
  if (collective_bytes == 0) return;

  // The collectives are played for as long as the plain messages last.
  least_share_ = std::min(1.0, plain_bytes / collective_bytes);
  for (const FaultPlan::Placed& placed : experiment.faults().faults()) {
    const Fault& fault = *placed.fault;
    if (!acts_on_fabric(fault)) continue;
    fault_states_ += changes_within(fault.schedule(), length);
    is_lossy_ = is_lossy_ || fault.effect == Fault::Effect::loss;
    if (forbids_skipping(fault) && fault.end > length) least_share_ = 1;
  }
  double played = plain_bytes;
  for (const std::unique_ptr<Traffic>& job : traffic) {
    job->for_each_plan([&](const Plan& plan, double times) {
      played += expected_share(plan, times) * times * static_cast<double>(PlanVolume(plan).sent);
    });
  }
  expected_share_ = played / (plain_bytes + collective_bytes);
}

double SamplingForecast::expected_share(const Plan& plan, double times) const {
  // Segments for each state of the faults: to settle and to know each kind, and the fewest that can stand for others.
  constexpr double to_know = 12;
  constexpr double to_see = 2;
  if (plan.phases.empty() || times <= 0) return 0;
  const Segments parts(plan, times, allowed_share_);
  const double segments = times * static_cast<double>(parts.size());
  // Ranks that run ahead of a short segment add to the background traffic.
  const double with_background = parts.are_short() ? 2 : 1.4;
  const double to_settle = settling_bytes_ * plan.ranks / (1 + times * static_cast<double>(PlanVolume(plan).sent));
  const double wanted =
      is_lossy_ ? 1 : fault_states_ * (std::min(to_settle, 0.25) + to_know / segments) + 1 / threshold::most_reuses;
  const double allowed = allowed_share_ + (fault_states_ - 1) * to_see / segments;
  return std::clamp(with_background * std::max(to_see / segments, std::min(wanted, allowed)), least_share_, 1.0);
}

}  // namespace fabricsim
