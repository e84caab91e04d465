#include "workload/graph/graph.hpp"

#include <map>

namespace fabricsim {
namespace {

bool crosses_nvlink(const Plan& plan) {
  return !plan.phases.empty() && std::ranges::any_of(plan.phases.front().hops, [](const Hop& hop) {
    return !hop.crosses_network() || hop.gpu_path.relay != hop.gpu_path.sender;
  });
}

/// By group and operation.
using LaunchCounts = std::map<std::pair<std::uint32_t, std::uint32_t>, std::int64_t>;

LaunchCounts launches_in(const std::vector<Graph::Node>& nodes) {
  LaunchCounts counts;
  for (const Graph::Node& each : nodes) {
    if (const auto* const launch = std::get_if<node::Launch>(&each)) ++counts[{launch->group, launch->operation}];
  }
  return counts;
}

}  // namespace

Graph::GroupId Graph::add_group(Group group, const std::vector<std::vector<GpuId>>& communicators,
                                const ServerModel& servers, const NcclSettings& settings) {
  for (const std::vector<GpuId>& gpus : communicators) {
    Communicator communicator(servers, settings, gpus, peers.all);
    std::vector<Plan>& plans = group.plans.emplace_back();
    for (const Request& request : group.operations) plans.push_back(plan_collective(communicator, request));
    group.uses_network = group.uses_network || communicator.nodes().size() > 1;
    group.uses_nvlink = group.uses_nvlink || (!servers.host().is_plain() && crosses_nvlink(plans.front()));
  }
  group.repeats_times = group.repeats_times && !group.uses_network;
  peers.names.resize(peers.all.size(), group.activity ? name_of(*group.activity) : "");
  peers.split_messages = settings.split_data_on_qps;
  groups.push_back(std::move(group));
  return static_cast<GroupId>(groups.size() - 1);
}

std::vector<std::vector<std::int64_t>> Graph::count_launches() const {
  std::vector<std::vector<std::int64_t>> launches;
  launches.reserve(groups.size());
  for (const Group& group : groups) launches.emplace_back(group.operations.size());
  std::map<std::uint32_t, LaunchCounts> by_template;
  for (const Stream& stream : streams) {
    const std::vector<GroupId>& own = workers[stream.worker].groups;
    if (own.empty()) continue;
    if (!by_template.contains(stream.nodes)) by_template[stream.nodes] = launches_in(templates[stream.nodes]);
    for (const auto& [launch, count] : by_template[stream.nodes]) {
      launches[own[launch.first]][launch.second] = count * iterations;
    }
  }
  return launches;
}

}  // namespace fabricsim
