// analysis/means.py works out the same means for the report.

#include "study/means.hpp"

#include <algorithm>
#include <set>

namespace fabricsim {
namespace {

const std::set<std::string> per_time_columns{
    "goodput_gbps", "algbw_GBps", "busbw_GBps", "relative_throughput", "tokens_per_s", "mfu", "tokens_per_s_per_cost"};
const std::set<std::string> per_work_columns{"time_us", "step_us", "slowdown"};

constexpr double enough_events = 10;

/// One seed's part in a ratio of totals.
struct Term {
  double top;
  double bottom;
};

/// The 97.5th percentile of Student's t, by its expansion in 1/n where that is good to 0.2%.
double student_t(std::size_t degrees_of_freedom) {
  constexpr std::array first{12.706, 4.303, 3.182, 2.776};
  if (degrees_of_freedom <= first.size()) return first.at(degrees_of_freedom - 1);
  const auto n = static_cast<double>(degrees_of_freedom);
  return 1.96 + 2.372 / n + 2.823 / (n * n) + 2.556 / (n * n * n);
}

Mean ratio_of_totals(const std::vector<Term>& terms) {
  Term total{0, 0};
  for (const Term& term : terms) total = {total.top + term.top, total.bottom + term.bottom};
  const double ratio = total.top / total.bottom;
  if (terms.size() == 1) return {ratio, std::nullopt};
  double squares = 0;
  for (const Term& term : terms) squares += std::pow(term.top - ratio * term.bottom, 2);
  const auto seeds = static_cast<double>(terms.size());
  return {ratio, student_t(terms.size() - 1) * std::sqrt(squares * seeds / (seeds - 1)) / total.bottom};
}

double number_or_zero(const Cell& cell) { return std::holds_alternative<double>(cell) ? std::get<double>(cell) : 0; }

/// Seeds that happen to agree, or a single one, must not hide the error that sampled fidelity states.
Mean with_sampling_error(Mean mean, const Summary::Group& group) {
  double squares = 0;
  for (const Summary::Row* row : group) squares += std::pow(number_or_zero((*row)["time_error"]), 2);
  const double least = mean.value * std::sqrt(squares) / static_cast<double>(group.size());
  if (least > mean.margin.value_or(0)) mean.margin = least;
  return mean;
}

/// The highest chance that a fault drops a full packet at random.
double random_loss(const Experiment& experiment) {
  double most = 0;
  for (const FaultPlan::Placed& placed : experiment.faults().faults()) {
    const double chance = placed.fault->loss.chance_for(experiment.provisioning().largest_frame());
    if (chance < 1 && !placed.ports.empty() && !placed.fault->mtbf) most = std::max(most, chance);
  }
  return most;
}

/// The timeouts seen, and the share of the time that those which chance has hidden could add.
std::pair<double, double> count_timeouts(const Study& study, const Summary::Group& group) {
  constexpr double most_if_none_seen = 3.7;  // The top of a Poisson count's 95% interval.
  const Experiment& experiment = *study.case_of(*group.front()->run).experiment;
  const double loss = random_loss(experiment);
  const auto total = [&](const auto& of_row) {
    double sum = 0;
    for (const Summary::Row* row : group) sum += static_cast<double>(of_row(*row->run->result, *row));
    return sum;
  };
  const double seen = total([](const RunResult& run, const auto&) {
    return run.fidelity == Fidelity::sampled ? run.timeouts_played : run.timeouts;
  });
  if (loss == 0 || seen >= enough_events || !mean_of(group, "time_us")) return {seen, 0};

  double unseen = most_if_none_seen + 1.5 * std::sqrt(seen);
  if (seen == 0) {
    // Only a drop that takes a message's last packet or ACK, or whose NAK or resend is dropped too, needs the timer.
    const double drops =
        most_if_none_seen + total([](const RunResult& run, const auto&) { return run.frames.dropped; });
    const double tails = total([](const RunResult& run, const auto&) { return run.messages; }) /
                         std::max(1.0, total([](const RunResult& run, const auto&) { return run.packets; }));
    unseen = std::min(unseen, 2 * drops * (tails + loss));
  }
  const double timer = to_microseconds(experiment.jobs()[group.front()->job].transport->first_timeout());
  const double elapsed = total([](const RunResult&, const auto& row) { return number_or_zero(row["elapsed_us"]); });
  return {seen, unseen * timer / elapsed};
}

/// From the mean slowdown. No run's figure is below 0, so a mean of those would take noise for a loss.
std::optional<Mean> mean_hours_lost(const Summary::Group& group) {
  const std::optional<Mean> slowdown = mean_of(group, "slowdown");
  if (!slowdown) return std::nullopt;
  double hours = 0;
  for (const Summary::Row* row : group) {
    if (const auto& training = row->run->result->jobs[row->job].training) {
      hours = 24 * static_cast<double>(training->gpus);
    }
  }
  Mean lost{hours * std::max(0.0, 1 - 1 / slowdown->value), std::nullopt};
  if (slowdown->margin) lost.margin = hours * *slowdown->margin / std::pow(slowdown->value, 2);
  return lost;
}

}  // namespace

std::optional<Mean> mean_of(const Summary::Group& group, const std::string& metric) {
  if (metric == "gpu_hours_lost_per_day") return mean_hours_lost(group);
  const bool is_per_work = per_work_columns.contains(metric);
  const bool is_per_time = per_time_columns.contains(metric);
  std::vector<Term> terms;
  std::size_t lacking = 0;
  for (const Summary::Row* row : group) {
    const double elapsed = number_or_zero((*row)["elapsed_us"]);
    if (const auto* const value = std::get_if<double>(&(*row)[metric])) {
      terms.push_back(elapsed == 0 || (!is_per_time && !is_per_work) ? Term{*value, 1}
                      : is_per_time                                  ? Term{*value * elapsed, elapsed}
                                                                     : Term{elapsed, elapsed / *value});
    } else if (to_text((*row)["status"]) != "ok") {
      ++lacking;
      if (is_per_work) terms.push_back({elapsed, 0});
      if (per_time_columns.contains(metric)) terms.push_back({0, elapsed});
    } else {
      ++lacking;
    }
  }
  if (2 * lacking >= group.size()) return std::nullopt;
  const Mean mean = ratio_of_totals(terms);
  return is_per_work || per_time_columns.contains(metric) ? with_sampling_error(mean, group) : mean;
}

std::optional<std::int64_t> too_few_timeouts(const Study& study, const Summary::Group& group) {
  const auto [seen, hidden] = count_timeouts(study, group);
  return hidden > study.scenario().study.precision ? std::optional(std::llround(seen)) : std::nullopt;
}

double hidden_slowdown(const Study& study, const Summary::Group& group) {
  const Experiment& experiment = *study.case_of(*group.front()->run).experiment;
  const auto mean = [&](const char* metric) { return mean_of(group, metric).value_or(Mean{}).value; };
  const double losses = random_loss(experiment) * mean("packets");
  if (losses == 0 || !mean_of(group, "time_us")) return 0;
  // At worst each loss, of a packet or of its ACK, waits for the timer; or, without one, doubles the run's time.
  const double timer = to_microseconds(experiment.jobs()[group.front()->job].transport->first_timeout());
  const double of_timeouts = std::min(count_timeouts(study, group).second, 2 * losses * timer / mean("elapsed_us"));
  return mean("drops_fault") * static_cast<double>(group.size()) < enough_events ? of_timeouts + losses : of_timeouts;
}

}  // namespace fabricsim
