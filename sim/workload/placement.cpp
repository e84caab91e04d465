#include "workload/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

/// The first host of every leaf, then the second of every leaf, and so on.
void deal_over_leaves(const Topology& topology, std::vector<HostId>& hosts) {
  std::map<NodeId, std::size_t> dealt;
  std::vector<std::size_t> round(topology.hosts());
  for (const HostId host : hosts) {
    const auto ports = topology.ports_of(topology.nic_of(host));
    round[host] = ports.empty() ? 0 : dealt[topology.port(ports.front()).peer]++;
  }
  std::ranges::stable_sort(hosts, {}, [&](HostId host) { return round[host]; });
}

}  // namespace

std::optional<std::size_t> as_count(const Place& hosts) {
  if (hosts.size() != 1) return std::nullopt;
  if (in_plain_signs(hosts.front()).find_first_not_of("+-.0123456789") != std::string::npos) return std::nullopt;
  const auto count = std::get<std::int64_t>(parse(Quantity::count, hosts.front()));
  if (count < 1) throw InputError("a count of hosts must be at least 1");
  return count;
}

Setting Placement::declare_hosts() {
  return setting::texts("hosts", hosts, "A list of hosts, or a count of those that no earlier job took.")
      .otherwise("all");
}

Setting Placement::declare_order() {
  return setting::word("placement", order, {"packed", "spread", "random"},
                       "The order of the ranks; `spread` goes round the leaves.");
}

std::vector<HostId> Placement::choose(Cluster& cluster, Random& random) const {
  return under_key("hosts", [&] {
    const std::optional<std::size_t> count = as_count(hosts);
    std::vector<HostId> chosen;
    if (hosts.empty() || count) {
      for (HostId host = 0; host < cluster.topology.hosts(); ++host) {
        if (!count || !cluster.taken[host]) chosen.push_back(host);
      }
    } else {
      chosen = cluster.places.hosts(hosts);
    }
    if (order == Order::spread) deal_over_leaves(cluster.topology, chosen);
    if (order == Order::random) random.shuffle(chosen);
    if (count > chosen.size()) {
      throw InputError(fmt::format("{} are asked for, but the topology has {} and earlier jobs took {}",
                                   counted(*count, "host"), cluster.topology.hosts(),
                                   cluster.topology.hosts() - chosen.size()));
    }
    chosen.resize(count.value_or(chosen.size()));
    if (!hosts.empty()) std::ranges::for_each(chosen, [&](HostId host) { cluster.taken[host] = true; });
    return chosen;
  });
}

std::vector<GpuId> Placement::choose_gpus(Cluster& cluster, Random& random, std::optional<int> per_host) const {
  const int all = cluster.servers.host().gpus;
  if (per_host > all) throw InputError("gpus_per_host", fmt::format("each host has only {} (host.gpus)", all));
  std::vector<GpuId> gpus;
  for (const HostId host : choose(cluster, random)) {
    for (int index = 0; index < per_host.value_or(all); ++index) {
      gpus.push_back(cluster.servers.gpu_of(host, static_cast<std::uint32_t>(index)));
    }
  }
  return gpus;
}

}  // namespace fabricsim
