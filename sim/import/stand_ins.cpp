// A scenario needs a topology and traffic, and a file brings only one of the two.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "import/readers.hpp"

namespace fabricsim::importing {
namespace {

constexpr std::int64_t most_on_one_switch = 512;
constexpr std::int64_t most_stand_in_nics = 65'536;

/// Returns a description of the topology, for the warning.
std::string make_up_gpu_servers(ImportState& state, ImportedFabric& fabric) {
  fabric.nics_per_host = FabricNeeds::gpus_per_server;
  fabric.rate = gbps(400);
  state.builder.add("host", text_entry(fabric.mark, "h100"));
  state.builder.add(
      "topology", from_yaml(fabric.mark, fmt::format("{{kind: rail, hosts: {}, link: {{rate: 400Gbps, delay: 500ns}}}}",
                                                     fabric.hosts)));
  return fmt::format("a non-blocking rail fabric of {} H100 servers at 400Gbps", fabric.hosts);
}

/// htsim too takes a fat tree at this rate and delay, when it has no topology file.
std::string make_up_plain_hosts(ImportState& state, ImportedFabric& fabric) {
  std::string keys = fmt::format("single-switch, hosts: {}", fabric.hosts);
  const bool is_tree = state.needs.shape == FabricNeeds::Shape::fat_tree || fabric.hosts > most_on_one_switch;
  if (is_tree) {
    std::int64_t half = 1;
    while (2 * half * half * half < fabric.hosts) ++half;
    fabric.hosts = 2 * half * half * half;
    fabric.tree = {2 * half * half, half, half, 1};
    keys = fmt::format("fat-tree, k: {}", 2 * half);
  }
  if (fabric.nics_per_host > 1) keys += fmt::format(", nics: {}", fabric.nics_per_host);
  state.builder.add("topology", from_yaml(fabric.mark, "{kind: " + keys + ", link: {rate: 100Gbps, delay: 1us}}"));
  if (state.builder.has("transport")) state.builder.add("switch", from_yaml(fabric.mark, "{latency: 0}"));
  return fmt::format("{} with {} hosts at 100Gbps", is_tree ? "a fat tree" : "one switch", fabric.hosts);
}

void make_up_topology(ImportState& state) {
  const FabricNeeds& needs = state.needs;
  ImportedFabric fabric{needs.mark, needs.hosts, needs.nics_per_host, gbps(100)};
  const std::string what = needs.shape == FabricNeeds::Shape::gpu_servers ? make_up_gpu_servers(state, fabric)
                                                                          : make_up_plain_hosts(state, fabric);
  if (needs.hosts * fabric.nics_per_host > most_stand_in_nics) {
    throw LocatedError(needs.mark, "",
                       fmt::format("this needs {} NICs, and a topology is made up for at most {}; import one with it",
                                   needs.hosts * fabric.nics_per_host, most_stand_in_nics));
  }
  state.builder.warn({needs.mark.source}, fmt::format("no topology was given, so {} stands in", what), "topology");
  state.builder.comment("topology", "A stand-in.");
  state.fabric = fabric;
}

/// A list of cables says nothing of the GPUs, which a training job needs.
void make_up_gpus(ImportState& state) {
  const ImportedFabric& fabric = *state.fabric;
  state.builder.add("host", from_yaml(fabric.mark, fmt::format("{{kind: h100, gpus: {}}}", fabric.nics_per_host)));
  state.builder.warn({fabric.mark.source}, "it names no GPUs, so an H100 for each NIC stands in", "host");
}

void make_up_flows_between_neighbours(ImportState& state) {
  constexpr std::size_t most_flows = 1024;
  const ImportedFabric& fabric = *state.fabric;
  Entry flows = list_entry(fabric.mark, {}, "flows");
  for (const auto& [from, to] : fabric.neighbours | std::views::take(most_flows)) {
    flows.children.push_back(map_entry(
        fabric.mark, {text_entry(fabric.mark, fabric.nic_name(from), "from"),
                      text_entry(fabric.mark, fabric.nic_name(to), "to"), text_entry(fabric.mark, "1MB", "size")}));
  }
  state.builder.add("jobs.stand-in",
                    map_entry(fabric.mark, {text_entry(fabric.mark, "flows", "kind"), std::move(flows)}));
  state.builder.warn(
      fabric.mark,
      "no traffic was given, and not every NIC can reach every other, so 1MB flows between some that can stand in",
      "jobs.stand-in");
}

void make_up_traffic(ImportState& state) {
  const ImportedFabric& fabric = *state.fabric;
  if (!fabric.neighbours.empty() && !fabric.has_gpus) return make_up_flows_between_neighbours(state);
  constexpr std::int64_t most_servers = 128;
  const std::int64_t servers = std::min(fabric.hosts, most_servers);
  const std::string job = fabric.has_gpus ? fmt::format("{{kind: all-reduce, size: 16MiB, hosts: {}}}", servers)
                                          : "{kind: permutation, size: 1MB}";
  const std::string what =
      fabric.has_gpus ? "an all-reduce of 16MiB on " + counted(servers, "host") : "a random permutation of 1MB flows";
  state.builder.add("jobs.stand-in", from_yaml(fabric.mark, job));
  state.builder.warn(fabric.mark, fmt::format("no traffic was given, so {} stands in", what), "jobs.stand-in");
}

/// The load is the default of the ns-3 model's generator. The duration keeps a run to some seconds.
void add_background(ImportState& state, SizeDistribution& curve) {
  constexpr double load = 0.3;
  constexpr double most_bytes = 2e9;
  constexpr double most_flows = 50'000;
  const double bytes_per_second = load * state.fabric->rate.bps / 8 * static_cast<double>(state.fabric->hosts);
  Time duration = 100ms;
  while (duration > 1ns && bytes_per_second * to_seconds(duration) > std::min(most_bytes, most_flows * curve.mean)) {
    duration /= 10;
  }
  Entry job = from_yaml(curve.mark, fmt::format("{{kind: poisson, load: {}, duration: {}}}",
                                                show(Quantity::fraction, load), show(duration)));
  if (state.first_start > 0s) job.put(text_entry(curve.mark, show(*state.first_start), "start"));
  job.put(std::move(curve.points));
  const std::string key =
      state.builder.add_named("jobs", std::filesystem::path(*curve.mark.source).stem().string(), std::move(job),
                              fmt::format("The mean flow has {:.0f} bytes.", curve.mean));
  state.builder.warn(curve.mark,
                     fmt::format("a size distribution has no load or duration, so {} and {} stand in",
                                 show(Quantity::fraction, load), show(duration)),
                     key);
}

/// Of a bundle, htsim fails only the first cable.
void add_failures(ImportState& state) {
  const std::optional<TreeShape>& tree = state.fabric->tree;
  if (!tree) {
    return state.builder.warn(state.failures.front().mark,
                              "its failures are left out, since the topology is not htsim's");
  }
  std::vector<Entry> links;
  for (const auto& [mark, spine, link] : state.failures) {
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
  Entry fault = from_yaml(state.failures.front().mark, "{kind: down, reroute: 0}");
  fault.put(list_entry(fault.mark, std::move(links), "where"));
  state.builder.add_named("faults", "failures", std::move(fault));
}

}  // namespace

void complete(ImportState& state) {
  if (!state.fabric) make_up_topology(state);
  if (state.needs.shape == FabricNeeds::Shape::gpu_servers && !state.fabric->names.empty()) make_up_gpus(state);
  for (SizeDistribution& curve : state.curves) add_background(state, curve);
  if (!state.builder.has("jobs")) make_up_traffic(state);
  if (!state.failures.empty()) add_failures(state);
  ScenarioBuilder& builder = state.builder;
  if (builder.has("transport") && !builder.has("host") && state.fabric->names.empty()) {
    builder.add(
        "host", from_yaml(builder.document().mark, "{latency: 1us}"),
        "Posting a flow takes no time in ns-3 and htsim. `latency: 0` matches that, and simulates several times "
        "slower.");
  }
}

}  // namespace fabricsim::importing
