// A scenario needs a topology and traffic, and a file brings only one of the two.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "import/readers.hpp"

namespace fabricsim::importing {
namespace {

constexpr std::int64_t most_on_one_switch = 512;
constexpr std::int64_t most_stand_in_nics = 65'536;

/// Returns what it is.
std::string make_up_gpu_servers(Findings& findings, KnownFabric& fabric) {
  fabric.nics_per_host = Needs::gpus_per_server;
  fabric.rate = gbps(400);
  findings.draft.add("host", text_entry(fabric.mark, "h100"));
  findings.draft.add(
      "topology", from_yaml(fabric.mark, fmt::format("{{kind: rail, hosts: {}, link: {{rate: 400Gbps, delay: 500ns}}}}",
                                                     fabric.hosts)));
  return fmt::format("a non-blocking rail fabric of {} H100 servers at 400Gbps", fabric.hosts);
}

/// htsim too takes a fat tree at this rate and delay, when it has no topology file.
std::string make_up_plain_hosts(Findings& findings, KnownFabric& fabric) {
  std::string keys = fmt::format("single-switch, hosts: {}", fabric.hosts);
  const bool is_tree = findings.needs.shape == Needs::Shape::fat_tree || fabric.hosts > most_on_one_switch;
  if (is_tree) {
    std::int64_t half = 1;
    while (2 * half * half * half < fabric.hosts) ++half;
    fabric.hosts = 2 * half * half * half;
    fabric.tree = {2 * half * half, half, half, 1};
    keys = fmt::format("fat-tree, k: {}", 2 * half);
  }
  if (fabric.nics_per_host > 1) keys += fmt::format(", nics: {}", fabric.nics_per_host);
  findings.draft.add("topology", from_yaml(fabric.mark, "{kind: " + keys + ", link: {rate: 100Gbps, delay: 1us}}"));
  if (findings.draft.has("transport")) findings.draft.add("switch", from_yaml(fabric.mark, "{latency: 0}"));
  return fmt::format("{} with {} hosts at 100Gbps", is_tree ? "a fat tree" : "one switch", fabric.hosts);
}

void make_up_topology(Findings& findings) {
  const Needs& needs = findings.needs;
  KnownFabric fabric{needs.mark, needs.hosts, needs.nics_per_host, gbps(100)};
  const std::string what = needs.shape == Needs::Shape::gpu_servers ? make_up_gpu_servers(findings, fabric)
                                                                    : make_up_plain_hosts(findings, fabric);
  if (needs.hosts * fabric.nics_per_host > most_stand_in_nics) {
    throw LocatedError(needs.mark, "",
                       fmt::format("this needs {} NICs, and a topology is made up for at most {}; import one with it",
                                   needs.hosts * fabric.nics_per_host, most_stand_in_nics));
  }
  findings.draft.warn({needs.mark.source}, fmt::format("no topology was given, so {} stands in", what), "topology");
  findings.draft.comment("topology", "A stand-in.");
  findings.fabric = fabric;
}

void make_up_traffic(Findings& findings) {
  const KnownFabric& fabric = *findings.fabric;
  constexpr std::int64_t most_servers = 128;
  const std::int64_t servers = std::min(fabric.hosts, most_servers);
  const std::string job = fabric.has_gpus ? fmt::format("{{kind: all-reduce, size: 16MiB, hosts: {}}}", servers)
                                          : "{kind: permutation, size: 1MB}";
  const std::string what =
      fabric.has_gpus ? "an all-reduce of 16MiB on " + counted(servers, "host") : "a random permutation of 1MB flows";
  findings.draft.add("jobs.stand-in", from_yaml(fabric.mark, job));
  findings.draft.warn(fabric.mark, fmt::format("no traffic was given, so {} stands in", what), "jobs.stand-in");
}

/// The load is the default of the ns-3 model's generator. The duration keeps a run to some seconds.
void add_background(Findings& findings, SizeCurve& curve) {
  constexpr double load = 0.3;
  constexpr double most_bytes = 2e9;
  constexpr double most_flows = 50'000;
  const double bytes_per_second = load * findings.fabric->rate.bps / 8 * static_cast<double>(findings.fabric->hosts);
  Time duration = 100ms;
  while (duration > 1ns && bytes_per_second * to_seconds(duration) > std::min(most_bytes, most_flows * curve.mean)) {
    duration /= 10;
  }
  Entry job = from_yaml(curve.mark, fmt::format("{{kind: poisson, load: {}, duration: {}}}",
                                                show(Quantity::fraction, load), show(duration)));
  if (findings.first_start > 0s) job.put(text_entry(curve.mark, show(*findings.first_start), "start"));
  job.put(std::move(curve.points));
  const std::string key =
      findings.draft.add_named("jobs", std::filesystem::path(*curve.mark.source).stem().string(), std::move(job),
                               fmt::format("The mean flow has {:.0f} bytes.", curve.mean));
  findings.draft.warn(curve.mark,
                      fmt::format("a size distribution has no load or duration, so {} and {} stand in",
                                  show(Quantity::fraction, load), show(duration)),
                      key);
}

/// Of a bundle, htsim fails only the first cable.
void add_failures(Findings& findings) {
  const std::optional<TreeShape>& tree = findings.fabric->tree;
  if (!tree) {
    return findings.draft.warn(findings.failures.front().mark,
                               "its failures are left out, since the topology is not htsim's");
  }
  std::vector<Entry> links;
  for (const auto& [mark, spine, link] : findings.failures) {
    if (spine >= tree->spines || link >= tree->cores_per_spine) {
      throw LocatedError(mark, "failure",
                         fmt::format("the topology has {} aggregation switches, each linked to {}; both "
                                     "ids count from 0",
                                     tree->spines, counted(tree->cores_per_spine, "core")));
    }
    links.push_back(text_entry(
        mark, fmt::format("spine{}--core{}{}", spine, spine % tree->spines_per_pod * tree->cores_per_spine + link,
                          tree->core_bundle > 1 ? "/0" : "")));
  }
  Entry fault = from_yaml(findings.failures.front().mark, "{kind: down, reroute: 0}");
  fault.put(list_entry(fault.mark, std::move(links), "where"));
  findings.draft.add_named("faults", "failures", std::move(fault));
}

}  // namespace

void complete(Findings& findings) {
  if (!findings.fabric) make_up_topology(findings);
  for (SizeCurve& curve : findings.curves) add_background(findings, curve);
  if (!findings.draft.has("jobs")) make_up_traffic(findings);
  if (!findings.failures.empty()) add_failures(findings);
  Draft& draft = findings.draft;
  if (draft.has("transport") && !draft.has("host")) {
    draft.add("host", from_yaml(draft.document().mark, "{latency: 1us}"),
              "Posting a flow takes no time in ns-3 and htsim. `latency: 0` matches that, and simulates several times "
              "slower.");
  }
}

}  // namespace fabricsim::importing
