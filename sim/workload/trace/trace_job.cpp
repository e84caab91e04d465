#include "workload/trace/trace_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/graph/graph_traffic.hpp"
#include "workload/trace/trace_graph.hpp"

namespace fabricsim {
namespace {

/// The step of the busiest rank, with a network that takes no time.
Time step_without_communication(const Trace& trace) {
  double longest = 0;
  for (const Trace::Program& program : trace.programs) {
    double seconds = 0;
    for (const Trace::Task& task : program.tasks) {
      const bool is_local = task.activity == Activity::compute || task.activity == Activity::host;
      if (is_local && task.stream == Trace::main_stream) seconds += to_seconds(task.time);
    }
    longest = std::max(longest, seconds);
  }
  return from_seconds(longest / static_cast<double>(trace.steps));
}

/// The first rank's collectives, and everyone's sends.
std::string describe_trace(const Trace& trace, Rank ranks) {
  std::map<std::string, std::pair<std::size_t, double>> totals;
  for (const Trace::Program& program : trace.programs) {
    for (const Trace::Task& task : program.tasks) {
      const bool is_collective = task.kind == Trace::Task::Kind::launch && &program == trace.programs.data();
      if (!is_collective && task.kind != Trace::Task::Kind::send) continue;
      auto& [count, bytes] = totals[is_collective ? name_of(task.collective) : "send"];
      ++count;
      bytes += static_cast<double>(task.size);
    }
  }
  std::vector<std::string> parts{
      fmt::format("{} on {}", counted(trace.steps, "recorded step"), counted(ranks, "rank"))};
  if (trace.recorded_step) parts.push_back(fmt::format("measured at {} a step", readable(*trace.recorded_step)));
  for (const auto& [name, total] : totals) {
    parts.push_back(fmt::format("{} of {:.0f} bytes in all", counted(total.first, name), total.second));
  }
  return join(parts, ", ");
}

}  // namespace

Settings TraceJob::declare_own() {
  return {
      setting::texts("files", files, "Paths or globs, relative to the scenario: every rank's file, or one rank's.")
          .required(),
      setting::word("communication", communication_, {"simulated", "measured"},
                    "`measured` puts the recorded times back, in place of the network, to check what was recovered."),
      placement_.declare_hosts().otherwise("as many as the trace needs"),
      setting::count("gpus_per_host", gpus_per_host_, "Ranks on each host.").at_least(1).otherwise("all its GPUs"),
      placement_.declare_order(),
  };
}

std::vector<GpuId> TraceJob::choose_gpus(Cluster& cluster, Random& random) const {
  const int per_host = gpus_per_host_.value_or(cluster.servers.host().gpus);
  const auto hosts_needed = static_cast<std::size_t>(divide_up(trace->ranks, per_host));
  const auto refuse = [&](std::size_t hosts, const char* why) {
    throw InputError(
        "hosts", fmt::format("the trace has {}, which at {} a host need {}, not {}{}", counted(trace->ranks, "rank"),
                             per_host, counted(hosts_needed, "host"), hosts, why));
  };
  Placement placement = placement_;
  const bool is_as_recorded = placement.hosts.empty() && trace->ranks > 0;
  if (is_as_recorded && hosts_needed > cluster.topology.hosts()) refuse(cluster.topology.hosts(), "");
  if (is_as_recorded) placement.hosts = {std::to_string(hosts_needed)};
  std::vector<GpuId> gpus = placement.choose_gpus(cluster, random, gpus_per_host_);
  if (!is_as_recorded && trace->is_data_parallel()) return gpus;
  if (const std::size_t hosts = gpus.size() / per_host; hosts != hosts_needed) {
    refuse(hosts, "; only a trace whose collectives all span every rank, and which has no sends, can be scaled");
  }
  gpus.resize(trace->ranks);
  return gpus;
}

std::vector<std::string> TraceJob::caveats(Rank ranks) const {
  std::vector<std::string> all = trace->caveats;
  if (trace->ranks == 0) {
    all.push_back(fmt::format("the trace does not say how many ranks it had, so it runs on {}", ranks));
  } else if (ranks != trace->ranks) {
    all.push_back(fmt::format("the trace is scaled from {} to {}, each with the same batch and the same buffers",
                              counted(trace->ranks, "rank"), ranks));
  }
  if (trace->programs.size() == 1 && ranks > 1) {
    all.push_back(fmt::format("only rank {} was recorded, so the others do the same, and none straggles",
                              trace->programs.front().rank));
  }
  const auto has_splits = [](const Trace::Task& task) { return !task.splits.empty(); };
  if (ranks != trace->programs.size() && std::ranges::any_of(trace->programs.front().tasks, has_splits)) {
    all.emplace_back("without every rank's splits, each all-to-all is even");
  }
  return all;
}

std::unique_ptr<Traffic> TraceJob::lay_out(Cluster& cluster, Random random) const {
  const std::vector<GpuId> gpus = choose_gpus(cluster, random);
  const auto ranks = static_cast<Rank>(gpus.size());
  if (ranks < trace->programs.size()) {
    throw InputError("hosts", fmt::format("these have {}, and the files are of {}; to scale down, give one rank's file",
                                          counted(ranks, "GPU"), counted(trace->programs.size(), "rank")));
  }
  std::optional<Trace> measured;
  if (communication_ == Communication::measured) {
    measured = under_key("communication", [&] { return with_measured_communication(*trace); });
  }
  TrainingReport report{trace->steps, ranks, 0, 0, {}};
  report.ideal_step = step_without_communication(*trace);
  return make_graph_traffic(
      under_key("files", [&] { return make_trace_graph(measured ? *measured : *trace, gpus, cluster); }),
      {.description = describe_trace(*trace, ranks), .caveats = caveats(ranks), .gpus = gpus, .training = report});
}

std::shared_ptr<Job> make_trace_job() { return std::make_shared<TraceJob>(); }

}  // namespace fabricsim
