#include "cli/nccl_test/simulation.hpp"

#include <fmt/core.h>

#include "cli/execution.hpp"
#include "cli/warnings.hpp"
#include "core/text.hpp"
#include "scenario/reader.hpp"
#include "study/means.hpp"

namespace fabricsim {
namespace {

/// nccl-tests' table has no room for an interval or a range.
void warn_of_timeouts(const Study& study, const Summary& summary) {
  for (const auto& [key, group] : summary.groups()) {
    const bool has_range = study.cases()[key.first].range && mean_of(group, "timeouts").value_or(Mean{}).value > 0;
    if (!has_range && !too_few_timeouts(study, group)) continue;
    warn(
        "these times depend on how often a timer expires, and on a length that is not known for sure; `--set "
        "repeats=auto` averages over seeds, and `fabricsim run` also gives the interval and the timer's range");
    return;
  }
}

double cpu_seconds_of(const Case& one) {
  constexpr double of_a_process = 0.01;
  return one.cost.cpu_seconds + of_a_process;
}

Timing timing_of(const Study& study, const Summary::Group& seeds) {
  Timing timing;
  timing.cpu_seconds = cpu_seconds_of(study.case_of(*seeds.front()->run));
  if (const std::optional<Mean> mean = mean_of(seeds, "time_us")) timing.mean = mean->value;
  timing.method = to_text((*seeds.front())["algorithm"]) + " with protocol " + to_text((*seeds.front())["protocol"]);
  for (const Summary::Row* row : seeds) {
    const auto* const time = std::get_if<double>(&(*row)["time_us"]);
    timing.by_seed.push_back(time == nullptr ? INFINITY : *time);
    if (time != nullptr) continue;
    timing.status = to_text((*row)["status"]);
    timing.detail = to_text((*row)["detail"]);
    if (timing.status == "error") throw std::runtime_error(timing.detail);
  }
  return timing;
}

Timings simulate_sizes(const Study& study, const std::set<Bytes>& sizes, bool warns) {
  const StudyRuns all = execute_with_progress(study);
  if (!all.is_complete) throw Interrupted();
  const Summary summary(study, all.runs);
  if (warns) {
    warn_of_results(study, all.runs);
    warn_of_timeouts(study, summary);
  }
  Timings timings;
  auto size = sizes.begin();
  for (const Summary::Group& seeds : std::views::values(summary.groups())) {
    if (size != sizes.end()) timings[*size++] = timing_of(study, seeds);
  }
  return timings;
}

/// Whether a packet ever has more than one way to go.
bool has_choice_of_path(const Topology& topology) {
  return topology.nic_ports() > topology.nics() || topology.switch_ports().size() > topology.nic_ports();
}

std::string list_ranks(const std::vector<int>& host_of_rank, const std::vector<std::string>& names = {}) {
  std::map<int, int> used;
  std::vector<std::string> gpus;
  gpus.reserve(host_of_rank.size());
  for (const int host : host_of_rank) {
    gpus.push_back(fmt::format("{}.gpu{}", names.empty() ? fmt::format("host{}", host) : names[host], used[host]++));
  }
  return "[" + join(gpus, ", ") + "]";
}

}  // namespace

TestSimulation::TestSimulation(const NcclTestOptions& options, const Setup& setup)
    : options_(options),
      collective_(setup.collective),
      gpus_per_thread_(options.gpus_per_thread.value_or(std::max(1, setup.gpus_per_thread))) {
  const std::string host = options_.host.value_or(setup.host.value_or("h100"));
  const RankLayout layout = choose_layout(setup, host);
  read_cluster(host, layout);
  describe_job(layout);
  std::ranges::copy(setup.environment.assignments, std::back_inserter(assignments_));
  sample_ = std::make_unique<Study>(load({Bytes{1}}, {}));
  if (!layout.names.empty() && !experiment().topology().host_names().empty()) use_named_hosts(layout);
  excluded_ = setup.environment.excluded;
  const std::unique_ptr<Traffic> traffic = std::move(experiment().lay_out(1).front());
  gpus_ = traffic->facts.gpus;
  iterations_ = traffic->facts.iterations;
}

void TestSimulation::use_named_hosts(const RankLayout& layout) {
  std::set<std::string> known;
  for (const HostName& name : experiment().topology().host_names()) known.insert(lower_case(name.host));
  std::vector<std::string> names;
  for (const std::string& name : layout.names) {
    names.push_back(lower_case(split(name, ".").front()));
    if (known.erase(names.back()) > 0) continue;
    missing_host_ = name;
    return;
  }
  if (layout.host_of_rank.empty()) {
    assign("jobs.test.hosts", "[" + join(names, ", ") + "]");
  } else {
    assign("jobs.test.ranks", list_ranks(layout.host_of_rank, names));
  }
  sample_ = std::make_unique<Study>(load({Bytes{1}}, {}));
}

bool TestSimulation::is_set(std::string_view key) const {
  return std::ranges::any_of(options_.assignments,
                             [&](const std::string& one) { return split(one, "=").front() == key; });
}

RankLayout TestSimulation::choose_layout(const Setup& setup, const std::string& host) const {
  const int per_process = gpus_per_thread_ * options_.threads;
  RankLayout layout = setup.layout;
  if (options_.processes_per_host) {
    layout.per_host = per_process * *options_.processes_per_host;
  } else if (options_.processes) {
    const auto kind = std::ranges::find(host_kinds(), lower_case(host), &Kind<Host>::name);
    const int ranks = per_process * *options_.processes;
    const int hosts = options_.hosts.value_or(layout.hosts);
    const int gpus = kind == host_kinds().end() ? ranks : make_kind(host_kinds(), kind->name)->gpus;
    layout.per_host = std::clamp(hosts > 0 ? ranks / hosts : gpus, 1, ranks);
    layout.hosts = ranks / layout.per_host;
    if (ranks % layout.per_host != 0 || (hosts > 0 && hosts != layout.hosts)) {
      throw InputError(fmt::format("{} ranks do not fill whole hosts; give --ppn", ranks));
    }
  } else if (layout.per_host == 0 && (options_.gpus_per_thread || per_process > 1)) {
    layout.per_host = per_process;
    if (per_process == 1) {
      warn("-g 1 is one rank on each host; for mpirun's one process per GPU, add --ppn or leave -g out");
    }
  }
  layout.hosts = options_.hosts.value_or(layout.hosts);
  const bool may_be_one_host = layout.hosts == 1 || (layout.hosts == 0 && has_default_topology());
  if (options_.has_unseen_hosts && may_be_one_host && !options_.hosts && setup.layout.hosts == 0) {
    throw InputError(
        "this command does not say how many hosts it runs on; add --hosts, and --ppn for the processes on each");
  }
  if (layout.hosts != setup.layout.hosts || layout.per_host != setup.layout.per_host) {
    layout = {layout.hosts, layout.per_host};
  }
  if (layout.names.empty() && std::ssize(options_.host_names) == layout.hosts) layout.names = options_.host_names;
  return layout;
}

/// From a scenario, all that describes its cluster; otherwise a topology, or a rail-optimised one.
void TestSimulation::read_cluster(const std::string& host, const RankLayout& layout) {
  document_ = load_text("fidelity: flow", "the defaults", false);
  document_.put(
      {.type = Entry::Type::scalar, .key = "host", .text = host, .mark = {std::make_shared<std::string>("--host")}});
  Entry file = options_.topology && std::filesystem::is_regular_file(*options_.topology) ? load_file(*options_.topology)
                                                                                         : Entry{};
  has_named_host_ = options_.host || file.find("host") != nullptr || is_set("host") || is_set("host.kind");
  if (file.find("topology") != nullptr) {
    folder_ = std::filesystem::path(*options_.topology).parent_path();
    for (const char* key : {"topology", "host", "switch", "routing", "transport", "nccl", "faults", "seed"}) {
      if (file.find(key) != nullptr) document_.put(file.take(key));
    }
  } else if (options_.topology) {
    const Mark mark{std::make_shared<std::string>("--topology " + *options_.topology)};
    document_.put({.type = Entry::Type::scalar, .key = "topology", .text = *options_.topology, .mark = mark});
  } else {
    assign("topology", fmt::format("{{kind: rail, hosts: {}, link: {{rate: {}Gbps, delay: 500ns}}}}",
                                   std::max(1, layout.hosts), lower_case(host) == "a100" ? 200 : 400));
  }
}

void TestSimulation::describe_job(const RankLayout& layout) {
  assign("jobs.test.kind", name_of(collective_));
  if (!layout.host_of_rank.empty()) {
    assign("jobs.test.ranks", list_ranks(layout.host_of_rank));
  } else {
    if (layout.hosts > 0) assign("jobs.test.hosts", std::to_string(layout.hosts));
    if (layout.per_host > 0) assign("jobs.test.gpus_per_host", std::to_string(layout.per_host));
  }
  if (gpus_per_thread_ > 1) assign("jobs.test.gpus_per_thread", std::to_string(gpus_per_thread_));
  if (is_rooted(collective_)) assign("jobs.test.root", std::to_string(options_.root));
  // Packet by packet, nccl-tests' 20 iterations would cost 20 times as much and say little more.
  assign("jobs.test.iterations", std::to_string(options_.iterations.value_or(options_.fidelity == "packet" ? 1 : 20)));
  for (const auto& [key, value] : {std::pair("host", options_.host), std::pair("transport", options_.transport),
                                   std::pair("fidelity", options_.fidelity)}) {
    if (value) assign(key, *value);
  }
}

std::string TestSimulation::excluding(std::set<std::string> more) const {
  const std::vector<std::string>& by_scenario = experiment().settings().nccl.exclude;
  more.insert(by_scenario.begin(), by_scenario.end());
  more.insert(excluded_.begin(), excluded_.end());
  return "nccl.exclude=[" + join({more.begin(), more.end()}, ", ") + "]";
}

Study TestSimulation::load(const std::set<Bytes>& sizes, const std::vector<std::string>& changes) const {
  std::vector<std::string> values;
  std::ranges::transform(sizes, std::back_inserter(values), [](Bytes size) { return std::to_string(size); });
  Entry document = document_;
  document.put(load_text("sweep: {jobs.test.size: [" + join(values, ", ") + "]}", "-b and -e", false).take("sweep"));
  Overrides overrides{assignments_};
  std::ranges::copy(options_.assignments, std::back_inserter(overrides.assignments));
  if (!excluded_.empty()) overrides.assignments.push_back(excluding({}));
  std::ranges::copy(changes, std::back_inserter(overrides.assignments));
  try {
    return Study(read_scenario(document, folder_, overrides));
  } catch (const LocatedError& error) {
    // The job is ours, so its keys would mean nothing to the user.
    const std::string message = error.what();
    const std::size_t key = message.rfind(": jobs.test");
    if (key == std::string::npos) throw;
    throw InputError(message.substr(message.find(": ", key + 2) + 2));
  }
}

std::vector<std::pair<std::string, std::uint32_t>> TestSimulation::devices() const {
  std::vector<std::pair<std::string, std::uint32_t>> all;
  all.reserve(gpus_.size());
  for (const GpuId gpu : gpus_) {
    all.emplace_back(experiment().topology().host_name(gpu / host().gpus), gpu % host().gpus);
  }
  return all;
}

std::size_t TestSimulation::hosts() const {
  std::set<HostId> used;
  for (const GpuId gpu : gpus_) used.insert(experiment().servers().host_of(gpu));
  return used.size();
}

bool TestSimulation::crosses_network() const {
  const ServerModel& servers = experiment().servers();
  return std::ranges::any_of(gpus_,
                             [&](GpuId gpu) { return servers.domain_of(gpu) != servers.domain_of(gpus_.front()); });
}

std::string TestSimulation::describe() const {
  return fmt::format("{} over {} at {} fidelity", name_of(collective_), experiment().jobs().front().transport->kind,
                     name_of(experiment().fidelity()));
}

std::string TestSimulation::key() const {
  return document_.find("host")->to_text() + join(assignments_, "\n") + excluding({});
}

/// The largest size shows whether the seed matters.
int TestSimulation::count_seeds(const Study& one_seed, Bytes largest) const {
  constexpr double noticeable_spread = 1.02;
  constexpr double longest_seconds = 30;
  const bool may_vary = has_choice_of_path(experiment().topology()) || !experiment().settings().faults.empty();
  if (!crosses_network() || !may_vary || is_set("repeats") || is_set("seed")) return 1;
  const auto affordable = [](double seconds, double each) {
    return static_cast<int>(std::clamp(seconds / each, 3.0, 32.0));
  };
  double each = 0;
  for (const Case& one : one_seed.cases()) each += cpu_seconds_of(one);
  if (each > longest_seconds) {
    warn("this is one seed's draw of the hashes, since more would take minutes; `--set repeats=5` shows the spread");
    return 1;
  }
  const int trial_seeds = affordable(2, cpu_seconds_of(one_seed.cases().back()));
  const Timing trial = try_out({largest}, {fmt::format("repeats={}", trial_seeds)}).at(largest);
  return trial.slowest() > noticeable_spread * trial.fastest() ? affordable(longest_seconds, each) : 1;
}

Timings TestSimulation::measure(const std::set<Bytes>& sizes) const {
  if (sizes.empty()) return {};
  if (!missing_host_.empty()) {
    warn(fmt::format("the topology has no host {}, or too few of that name, so its first hosts stand in",
                     cite(missing_host_)));
  }
  Study study = load(sizes, {});
  if (const int seeds = count_seeds(study, *sizes.rbegin()); seeds > 1) {
    study = load(sizes, {fmt::format("repeats={}", seeds)});
  }
  for (const std::string& warning : study.warnings()) warn(warning);
  return simulate_sizes(study, sizes, true);
}

Timings TestSimulation::try_out(const std::set<Bytes>& sizes, const std::vector<std::string>& changes) const {
  return simulate_sizes(load(sizes, changes), sizes, false);
}

}  // namespace fabricsim
