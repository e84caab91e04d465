#include "study/study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "experiment/incident_kinds.hpp"
#include "flow/limits.hpp"
#include "scenario/writer.hpp"
#include "study/fidelity_choice.hpp"

namespace fabricsim {
namespace {

/// Of the transports that the jobs use. Only before they are resolved.
std::vector<UncertainTimer> uncertain_timers(const RunSettings& settings) {
  std::vector<UncertainTimer> timers;
  for (const Named<JobSettings>& job : settings.jobs) {
    Transport& transport = job.value.transport ? *job.value.transport : *settings.transport;
    if (const std::optional<UncertainTimer> timer = transport.uncertain_timer()) timers.push_back(*timer);
  }
  return timers;
}

std::optional<TimerRange> timer_range(const RunSettings& settings) {
  const auto drops = [](const Named<std::shared_ptr<Fault>>& fault) {
    const Fault::Effect effect = fault.value->effect;
    return (effect == Fault::Effect::loss || effect == Fault::Effect::down) && !fault.value->is_harmless();
  };
  const std::vector<UncertainTimer> timers = uncertain_timers(settings);
  const bool may_drop = std::ranges::any_of(settings.faults, drops) || settings.switches.all.pfc.enabled == false ||
                        settings.switches.all.pfc.watchdog.enabled == true;
  if (timers.empty() || !may_drop) return std::nullopt;
  return TimerRange{timers.front().key, timers.front().low, timers.front().high};
}

}  // namespace

const Entry& Case::resolved_settings() const {
  if (!resolved) resolved = write_settings(experiment->settings().declare());
  return *resolved;
}

Study::Study(Scenario scenario) : scenario_(std::move(scenario)) {
  for (Point& point : scenario_.points) {
    try {
      cases_.push_back(prepare(point));
    } catch (const InputError& error) {
      throw explain_refusal(scenario_, point, error);
    }
  }
  resolve_auto_fidelity();
  try {
    under_key("baseline", [&] { link_baselines(); });
  } catch (const InputError& error) {
    throw LocatedError(scenario_.document, error);
  }
  link_healthy_design();
  for (Case& one : cases_) {
    one.cost = cost_of(*one.experiment, one.workload, static_cast<std::uint64_t>(scenario_.study.seed));
    one.cost.cpu_seconds *=
        campaign_cost_factor(*one.experiment, one.cost.cpu_seconds) + (one.needs_healthy_twin ? 1 : 0);
  }
  link_aliases();
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    try {
      if (cases_[index].range && !cases_[index].same_as) add_range_ends(index, scenario_.points[index]);
    } catch (const InputError& error) {
      throw explain_refusal(scenario_, scenario_.points[index], error);
    }
  }
  scenario_.points.clear();
}

std::shared_ptr<const RoutedTopology> Study::routed_for(const Point& point, const RunSettings& settings) {
  const Host& host = *settings.host;
  std::shared_ptr<const RoutedTopology>& routed = routed_topologies_[fmt::format(
      "{} {} {}", point.document.find("topology")->to_text(), host.nics.value_or(0), host.gpus)];
  if (!routed) routed = std::make_shared<RoutedTopology>(settings.topology, host);
  return routed;
}

/// Not all that is wrong with a design is a fault: it may be a slow link or a bad setting.
void Study::link_healthy_design() {
  const auto jobs_of = [](const Case& one) { return one.resolved_settings().find("jobs")->to_text(); };
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    const Case& healthy = cases_[index];
    if (!is_healthy_design(healthy.design) || !healthy.workload.has_training || !healthy.experiment->is_fault_free()) {
      continue;
    }
    if (healthy.is_added_baseline && !scenario_.designs_left_out.contains(healthy.design)) continue;
    for (Case& one : cases_) {
      if (one.position != healthy.position || jobs_of(one) != jobs_of(healthy)) continue;
      one.healthy = index;
      one.needs_healthy_twin = false;
    }
  }
}

/// An alias that a sweep or --set has changed is a design like any other.
void Study::link_aliases() {
  for (Case& one : cases_) {
    const auto alias = scenario_.aliases.find(one.design);
    if (alias == scenario_.aliases.end()) continue;
    const auto original = std::ranges::find_if(cases_, [&](const Case& other) {
      return other.design == alias->second && other.position == one.position &&
             other.resolved_settings().to_text() == one.resolved_settings().to_text();
    });
    if (original != cases_.end()) one.same_as = static_cast<std::size_t>(original - cases_.begin());
  }
}

void Study::add_range_ends(std::size_t index, const Point& point) {
  Case& one = cases_[index];
  for (const auto& [name, end] : {std::pair("low", &UncertainTimer::low), std::pair("high", &UncertainTimer::high)}) {
    RunSettings settings = read_run_settings(point.document, scenario_.job_files);
    for (const UncertainTimer& timer : uncertain_timers(settings)) *timer.setting = timer.*end;
    settings.fidelity = one.experiment->settings().fidelity;
    settings.record.enabled = false;
    const std::shared_ptr<const RoutedTopology> routed = routed_for(point, settings);
    one.range_ends.push_back(count_with_range_ends());
    range_ends_.push_back({.design = one.design,
                           .swept = one.swept,
                           .position = one.position,
                           .experiment = std::make_unique<Experiment>(std::move(settings), routed),
                           .workload = one.workload,
                           .baseline = one.baseline,
                           .needs_healthy_twin = one.needs_healthy_twin,
                           .healthy = one.healthy,
                           .cost = one.cost,
                           .range_end = name});
  }
}

Case Study::prepare(Point& point) {
  for (std::size_t column = 0; column < point.swept.size(); ++column) {
    const std::string& key = scenario_.swept_keys[column];
    if (point.settings.fidelity == Fidelity::flow && point.swept[column].applies && is_about_queues(key)) {
      throw InputError("fidelity", fmt::format("flow fidelity has no queues, so it cannot represent a sweep of {}; use "
                                               "`fidelity: packet`",
                                               key));
    }
  }
  const std::shared_ptr<const RoutedTopology> routed = routed_for(point, point.settings);
  const bool has_ranges = scenario_.study.ranges && !scenario_.study.search.is_given();
  const std::optional<TimerRange> range = has_ranges ? timer_range(point.settings) : std::nullopt;
  auto experiment = std::make_unique<Experiment>(std::move(point.settings), routed);

  // Random placement can find a missing route with one seed and not with another.
  const auto first_seed = static_cast<std::uint64_t>(scenario_.study.seed);
  const int seeds = point.seeds.value_or(scenario_.study.first_seeds());
  for (int repeat = 1; repeat < seeds; ++repeat) {
    experiment->survey(first_seed + static_cast<std::uint64_t>(repeat));
  }
  Workload workload = experiment->survey(first_seed);
  if (experiment->is_flow() && workload.reordered != nullptr) refuse_reordering_at_flow(*workload.reordered);
  return {.design = point.design,
          .swept = point.swept,
          .position = point.position,
          .experiment = std::move(experiment),
          .workload = std::move(workload),
          .first_seeds = seeds,
          .is_added_baseline = point.is_added_baseline,
          .range = range};
}

void Study::resolve_auto_fidelity() {
  std::vector<Case*> open;
  for (Case& one : cases_) {
    if (one.experiment->settings().fidelity == Fidelity::automatic) open.push_back(&one);
  }
  const std::optional<FidelityChoice> choice = choose_fidelity(open, static_cast<std::uint64_t>(scenario_.study.seed));
  if (!choice) return;
  fidelity_note_ = choice->reason;
  if (choice->fidelity == Fidelity::packet) return;
  for (Case* const one : open) one->experiment->settings().fidelity = choice->fidelity;
}

void Study::link_baselines() {
  const bool is_given = !scenario_.study.baseline.empty();
  if (!is_given) scenario_.study.baseline = loss_free(scenario_.swept_keys);
  const KeyValues& values = scenario_.study.baseline;

  // Cases share a baseline if they differ only along the sweep lines that it names.
  const auto family = [&](const Case& one) {
    std::vector<std::size_t> position = one.position;
    for (const Named<std::string>& value : values) position[scenario_.line_of_key[column_of(value.name)]] = 0;
    return std::pair(one.design, position);
  };
  std::map<std::pair<std::string, std::vector<std::size_t>>, std::size_t> baselines;
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    KeyValues own = values;
    std::erase_if(own,
                  [&](const Named<std::string>& value) { return !cases_[index].swept[column_of(value.name)].applies; });
    if (!own.empty() && is_at(cases_[index], own)) baselines.emplace(family(cases_[index]), index);
  }
  if (is_given && baselines.empty() && !may_be_left_out(values)) {
    throw InputError("no point of the sweep has these values");
  }
  for (Case& one : cases_) {
    if (const auto found = baselines.find(family(one)); found != baselines.end()) one.baseline = found->second;
    // A run is set against the baseline's with the same seed.
    if (one.baseline) cases_[*one.baseline].first_seeds = std::max(cases_[*one.baseline].first_seeds, one.first_seeds);
    const bool has_healthy_baseline =
        one.baseline && cases_[*one.baseline].experiment->is_fault_free() &&
        std::ranges::all_of(values, [](const auto& value) { return value.name.find("faults.") != std::string::npos; });
    one.needs_healthy_twin = one.workload.has_training && !one.experiment->is_fault_free() && !has_healthy_baseline;
  }
}

std::size_t Study::column_of(const std::string& key) const {
  const auto found = std::ranges::find(scenario_.swept_keys, key);
  if (found == scenario_.swept_keys.end()) {
    throw InputError(key, "this key is not swept; " + suggest(key, scenario_.swept_keys));
  }
  return static_cast<std::size_t>(found - scenario_.swept_keys.begin());
}

Quantity Study::quantity_of(std::size_t column) const {
  Quantity quantity = Quantity::text;
  for (const Case& one : cases_) quantity = std::min(quantity, one.swept[column].quantity);
  return quantity;
}

std::vector<std::string> Study::job_names() const {
  std::vector<std::string> names;
  for (const Case& one : cases_) {
    for (const Experiment::JobPlan& job : one.experiment->jobs()) {
      if (std::ranges::count(names, job.name) == 0) names.push_back(job.name);
    }
  }
  return names;
}

bool Study::is_at(const Case& one, const KeyValues& values) const {
  return std::ranges::all_of(values, [&](const Named<std::string>& value) {
    const SweptValue& swept = one.swept[column_of(value.name)];
    return under_key(value.name, [&] { return swept.equals(value.value); });
  });
}

bool Study::may_be_left_out(const KeyValues& values) const {
  return !scenario_.designs_left_out.empty() || std::ranges::any_of(values, [&](const Named<std::string>& value) {
    return scenario_.fixed_keys.contains(value.name);
  });
}

std::vector<Run> Study::runs() const {
  std::vector<Run> all;
  for (std::size_t index = 0; index < cases_.size(); ++index) {
    if (cases_[index].same_as) continue;
    for (int repeat = 0; repeat < cases_[index].first_seeds; ++repeat) all.push_back(run_of(index, repeat));
  }
  return all;
}

Run Study::run_of(std::size_t case_index, std::size_t repeat) const {
  return {case_index, static_cast<std::uint64_t>(scenario_.study.seed) + repeat};
}

void Study::check_seed(const Run& run) const {
  try {
    case_of(run).experiment->survey(run.seed);
  } catch (const InputError& error) {
    throw InputError(fmt::format("with seed {}, {}: {}", run.seed, error.key(), error.what()));
  }
}

bool Study::is_recorded(const Run& run) const {
  const RecordSettings& record = case_of(run).experiment->settings().record;
  return record.enabled.value() && (record.all_seeds || run.seed == static_cast<std::uint64_t>(scenario_.study.seed));
}

std::vector<std::string> Study::warnings() const {
  std::vector<std::string> messages;
  std::map<std::string, std::vector<const Case*>> cases_by_message;
  for (const Case& one : cases_) {
    for (const auto& found : {one.experiment->warnings(), one.workload.caveats}) {
      for (const std::string& message : found) {
        if (!cases_by_message.contains(message)) messages.push_back(message);
        cases_by_message[message].push_back(&one);
      }
    }
  }
  for (std::string& message : messages) {
    const std::vector<const Case*>& affected = cases_by_message[message];
    if (affected.size() == cases_.size()) continue;
    message += fmt::format(" ({}{})", describe(*affected.front()),
                           affected.size() > 1 ? ", and " + counted(affected.size() - 1, "other case") : "");
  }
  if (fidelity_note_) messages.push_back(*fidelity_note_);
  messages.insert(messages.begin(), scenario_.warnings.begin(), scenario_.warnings.end());
  return messages;
}

std::string Study::describe_fidelity() const {
  std::vector<std::string> names;
  for (const Fidelity fidelity : {Fidelity::packet, Fidelity::sampled, Fidelity::flow}) {
    const auto has_it = [&](const Case& one) { return one.experiment->fidelity() == fidelity; };
    if (std::ranges::any_of(cases_, has_it)) names.push_back(name_of(fidelity));
  }
  return join(names, " and ");
}

std::string Study::describe(const Case& one) const {
  std::vector<std::string> parts;
  if (scenario_.designs.size() > 1) parts.push_back("design '" + one.design + "'");
  for (std::size_t column = 0; column < one.swept.size(); ++column) {
    if (one.swept[column].applies) parts.push_back(scenario_.swept_keys[column] + " = " + one.swept[column].label());
  }
  return join(parts, ", ");
}

}  // namespace fabricsim
