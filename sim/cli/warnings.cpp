#include "cli/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/terminal.hpp"

namespace fabricsim {
namespace {

std::string in_some_runs(const Study& study, const std::vector<const Run*>& some, std::size_t total) {
  const std::string place = study.describe(study.cases()[some.front()->case_index]);
  return fmt::format("in {} of {} runs{}", some.size(), total, place.empty() ? "" : " (first at " + place + ")");
}

void warn_of_idle_faults(const Study& study, const std::vector<Run>& runs) {
  std::map<std::string, std::vector<const Run*>> misses;
  for (const Run& run : runs) {
    for (const std::string& fault : run.result->faults_not_met) misses[fault].push_back(&run);
  }
  for (const auto& [fault, missed] : misses) {
    warn(fmt::format("no traffic met the fault '{}'{}", fault,
                     missed.size() == runs.size() ? "" : " " + in_some_runs(study, missed, runs.size())));
  }
}

void warn_of_needless_timeouts(const Study& study, const std::vector<Run>& runs) {
  std::vector<const Run*> needless;
  for (const Run& run : runs) {
    const bool deadlocked = std::ranges::count(run.result->jobs, Status::deadlock, &JobResult::status) > 0;
    if (run.result->timeouts > 0 && run.result->frames.dropped == 0 && !deadlocked) needless.push_back(&run);
  }
  if (needless.empty()) return;
  warn(in_some_runs(study, needless, runs.size()) +
       ", timers expired although nothing was dropped: queues or pauses outlasted transport.timeout, or the NIC's "
       "first timeout");
}

void warn_of_unused_fabric(const Study& study, const std::vector<Run>& runs) {
  const auto is_of_fabric = [](const std::string& key) {
    return std::ranges::any_of(std::array{"topology.link", "topology.uplink", "switch", "routing", "transport"},
                               [&](const char* start) { return key.starts_with(start); });
  };
  const auto stayed_inside = [](const Run& run) {
    const auto has_no_flows = [](const JobResult& job) { return job.status == Status::ok && job.flows.empty(); };
    return std::ranges::all_of(run.result->jobs, has_no_flows);
  };
  const auto key = std::ranges::find_if(study.scenario().swept_keys, is_of_fabric);
  if (key == study.scenario().swept_keys.end() || runs.empty() || !std::ranges::all_of(runs, stayed_inside)) return;
  warn(fmt::format("no byte crosses the fabric, so the sweep of {} changes nothing", *key));
}

}  // namespace

void warn_of_results(const Study& study, const std::vector<Run>& runs) {
  warn_of_idle_faults(study, runs);
  warn_of_needless_timeouts(study, runs);
  warn_of_unused_fabric(study, runs);
  std::map<std::string, std::vector<const Run*>> caveats;
  for (const Run& run : runs) {
    for (const std::string& caveat : run.result->caveats) caveats[caveat].push_back(&run);
  }
  for (const auto& [caveat, some] : caveats) warn(in_some_runs(study, some, runs.size()) + ", " + caveat);
}

}  // namespace fabricsim
