#include "cli/nccl_test/verdict.hpp"

#include <fmt/core.h>

#include "cli/nccl_test/margins.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

/// Long runs are given by their ends.
std::string list_sizes(const std::vector<Bytes>& sizes) {
  constexpr std::size_t most = 12;
  if (sizes.size() > most) {
    return fmt::format("{} sizes from {} to {}", sizes.size(), show_size(nominal_size(sizes.front())),
                       show_size(nominal_size(sizes.back())));
  }
  std::vector<std::string> shown;
  std::ranges::transform(sizes, std::back_inserter(shown), show_size, nominal_size);
  return join(shown, ", ");
}

std::string routing_of(const Experiment& experiment) {
  const std::string& kind = experiment.settings().routing->kind;
  return kind == "auto" ? "its usual" : kind;
}

void print_assumptions(const LoggedRun& run, const TestSimulation& simulation, const Environment& environment) {
  const Experiment& experiment = simulation.experiment();
  const Topology& topology = experiment.topology();
  const std::vector<std::string> gpus = gpu_names(run);
  fmt::print("#\n# This assumes:\n#   GPUs: {} on {} of kind {}; the log {}\n", simulation.ranks(),
             counted(simulation.hosts(), "host"), simulation.host().kind,
             gpus.empty() ? "lists none, so check --hosts and --ppn" : "says " + join(gpus, " and "));
  for (const Collective other : find_collective(run).likely) {
    if (other == simulation.collective()) continue;
    fmt::print("#   Collective: {}, as you say; the log names none, and its columns fit {}\n",
               name_of(simulation.collective()), name_of(other));
    break;
  }
  const NodeId nic = experiment.servers().nics_of(simulation.gpus().front()).front();
  fmt::print("#   NICs: {} on each host, at {}{}\n", topology.nics_per_host(), show(topology.capacity(nic)),
             !simulation.crosses_network() ? ", but this run stays on NVLink"
             : simulation.has_default_topology()
                 ? "; if not, --set host.nics=4 --set topology.link.rate=200Gbps or the like"
                 : "");
  if (simulation.crosses_network()) {
    if (run.uses_sockets) {
      fmt::print("#         {}, and not RDMA; see `ibstat` and NCCL_IB_DISABLE\n",
                 alarming("But the log has NCCL using TCP sockets"));
    } else if (run.fewest_nics > 0) {
      fmt::print("#         The log has NCCL using {}\n", counted(run.fewest_nics, "NIC"));
    }
    fmt::print("#   Fabric: {}, {} with {} routing\n",
               simulation.has_default_topology() ? "rail-optimised and non-blocking" : "as --topology has it",
               experiment.jobs().front().transport->kind, routing_of(experiment));
  }
  fmt::print("#   NCCL: {}\n", environment.followed.empty()
                                   ? "2.30 with its defaults"
                                   : "2.30 with " + printable(join(environment.followed, " ")));
  std::set<std::string> ignored = environment.left_out.unmodelled;
  ignored.insert(run.unmodelled.begin(), run.unmodelled.end());
  if (ignored.empty()) return;
  fmt::print("#   Not modelled, though it may change real times: {}\n",
             printable(join({ignored.begin(), ignored.end()}, ", ")));
}

bool ends_early(const LoggedRun& run) { return run.gpus_per_thread > 0 && !run.has_ended; }

void print_gaps(const LoggedRun& run) {
  const std::size_t halves =
      std::ranges::max(run.rows, {}, [](const LoggedRow& row) { return row.halves.size(); }).halves.size();
  for (const LoggedRow& row : run.rows) {
    if (row.halves.size() == halves || row.size == 0) continue;
    fmt::print("# The {}row, for {}{}, is cut{}.\n", &row == &run.rows.back() ? "last " : "", show_size(row.size),
               row.line > 0 ? fmt::format(" on line {}", row.line) : "",
               row.halves.empty() ? ", and is left out" : "; its first half is used");
  }
  if (!run.failure.empty()) {
    fmt::print("# {}, whatever its speed until then: {}\n", alarming("The test failed"), printable(run.failure));
  } else if (ends_early(run)) {
    fmt::print("# The log ends before this run does. If the log is whole, the test hung or was killed.\n");
  }
}

/// Older versions print the greatest difference in that column, which is far below 1 if all is well.
bool print_wrong_results(const LoggedRun& run) {
  std::vector<Bytes> sizes;
  for (const LoggedRow& row : run.rows) {
    if (std::ranges::any_of(row.halves, [](const LoggedRow::Half& half) { return half.wrong >= 1; })) {
      sizes.push_back(row.size);
    }
  }
  if (sizes.empty() && !run.failed_check) return false;
  fmt::print("# {} {}. Data was corrupted, so it is not healthy, whatever its speed.\n",
             alarming("The cluster's results were wrong"),
             sizes.empty() ? "(Out of bounds values)" : "(#wrong) at " + list_sizes(sizes));
  return true;
}

/// The real cluster drew its hashes once too, so it is set against the unluckiest seed.
BandwidthCurve print_comparison(const LoggedRun& run, const TestSimulation& simulation, const Timings& timings,
                                bool judges) {
  BandwidthCurve curve{fmt::format("{} on {} GPUs", name_of(simulation.collective()), simulation.ranks()),
                       simulation.bus_factor()};
  fmt::print("#\n# {:>10}  {:>13}  {:>14}  {:>20}\n", "size", "measured (us)", "simulated (us)", "share of its speed");
  for (const auto& [size, measured] : measured_times(run, simulation.collective())) {
    if (!timings.contains(size) || !timings.at(size).mean) continue;
    const Timing& timing = timings.at(size);
    const double simulated = timing.mean.value();
    const bool is_low = judges && simulated / measured < least_healthy_share(size);
    const bool is_short = is_low && timing.slowest() / measured < least_healthy_share(size);
    curve.points.push_back({size, measured, simulated, is_short});
    fmt::print("# {:10}  {:13.1f}  {:14.1f}  {:19.0f}%{}\n", size, measured, simulated, 100 * simulated / measured,
               is_short ? "  short"
               : is_low ? "  as with an unlucky seed"
                        : "");
  }
  return curve;
}

/// What would make the verdict mean less than it seems to.
void print_doubts(const BandwidthCurve& curve) {
  constexpr double suspiciously_fast = 1.3;
  const BandwidthCurve::Point& largest = curve.points.back();
  if (!is_bandwidth_bound(largest.size)) {
    fmt::print("# No size reaches {}, so this says little about bandwidth.\n", show_size(BandwidthCurve::large));
  } else if (!largest.is_flagged && std::ranges::any_of(curve.points, &BandwidthCurve::Point::is_flagged)) {
    fmt::print(
        "# Its largest size is at full speed, so its links have their bandwidth. The rest is latency, which depends "
        "on\n"
        "# the CPU and on NCCL's version, and which the model often puts too low.\n");
  } else if (largest.simulated_us / largest.measured_us > suspiciously_fast) {
    fmt::print(
        "# It is far faster than simulated, so it has more than is assumed, and a fault could hide behind that.\n");
  }
}

}  // namespace

std::map<Bytes, double> measured_times(const LoggedRun& run, Collective collective) {
  std::map<Bytes, double> times;
  for (const LoggedRow& row : run.rows) {
    if (row.size <= 0 || row.halves.empty()) continue;
    const auto [first, last] = std::pair(row.halves.front().microseconds, row.halves.back().microseconds);
    // Copying and warming up make the halves differ, but not by this much at a large size.
    const bool differ = is_bandwidth_bound(row.size) && std::max(first, last) > 1.5 * std::min(first, last);
    const double usual = is_direct(collective) ? first : last;
    times[row.size] = std::max(times[row.size], differ ? std::max(first, last) : usual);
  }
  return times;
}

RunVerdict print_verdict(const LoggedRun& run, const TestSimulation& simulation, const Environment& environment,
                         const Timings& timings) {
  const bool knows_host = simulation.has_named_host() || find_host_kind(run).has_value();
  RunVerdict verdict{print_comparison(run, simulation, timings, knows_host), "no verdict"};
  print_assumptions(run, simulation, environment);
  fmt::print("#\n");
  print_gaps(run);
  const bool is_wrong = print_wrong_results(run);
  std::vector<Bytes> short_at;
  for (const BandwidthCurve::Point& point : verdict.curve.points) {
    if (point.is_flagged) short_at.push_back(point.size);
  }
  verdict.falls_short = !short_at.empty();
  if (!knows_host) {
    const std::vector<std::string> gpus = gpu_names(run);
    fmt::print("# No verdict: {}, so the simulated times may be another machine's. Name the nearest with --host.\n",
               gpus.empty() ? "the log names no GPU" : "there is no model of a server with " + join(gpus, " and "));
  } else if (verdict.curve.points.empty()) {
    fmt::print("# No verdict: the simulation finished at none of the log's sizes.\n");
  } else if (verdict.falls_short || (!is_wrong && run.failure.empty())) {
    verdict.in_short = "falls short at " + (verdict.falls_short ? list_sizes(short_at) : "no size");
    fmt::print("# The cluster {}.\n", verdict.in_short);
    fmt::print("# Short is under 90% of the simulated speed from 256MiB on, and under 60% below that.\n");
    print_doubts(verdict.curve);
    if (verdict.falls_short && simulation.collective() == Collective::send_recv && simulation.crosses_network()) {
      fmt::print(
          "# Between hosts, a healthy cluster has reached only half of our send-recv. Judge by all_reduce_perf.\n");
    }
  }
  if (is_wrong || !run.failure.empty()) {
    verdict.in_short =
        (is_wrong ? "wrong results" : "failed") + (verdict.falls_short ? ", and " + verdict.in_short : "");
  } else if (ends_early(run)) {
    verdict.in_short += ", but its log ends early";
  }
  return verdict;
}

}  // namespace fabricsim
