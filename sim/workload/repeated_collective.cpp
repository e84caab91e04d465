#include "workload/repeated_collective.hpp"

#include <set>

namespace fabricsim {

Graph repeat_collective(const ServerModel& servers, const NcclSettings& settings, const std::vector<GpuId>& gpus,
                        const Request& request, std::int64_t iterations, Time least) {
  Graph graph;
  graph.iterations = iterations;
  graph.templates = {{node::Launch{0, 0}, node::Sleep{least, Activity::host}, node::Wait{0}}};
  Graph::Group everyone{{}, {request}};
  for (Rank rank = 0; rank < gpus.size(); ++rank) {
    graph.workers.push_back({.first_rank = rank, .gpus = {gpus[rank]}, .groups = {0}});
    graph.streams.push_back({rank, 0});
    everyone.members.push_back(rank);
  }
  graph.add_group(std::move(everyone), {gpus}, servers, settings);
  return graph;
}

std::size_t count_nvlink_domains(const ServerModel& servers, const std::vector<GpuId>& gpus) {
  std::set<std::uint32_t> domains;
  for (const GpuId gpu : gpus) domains.insert(servers.domain_of(gpu));
  return domains.size();
}

std::vector<std::string> doubts_about_plain_hosts(const ServerModel& servers, const std::vector<GpuId>& gpus) {
  if (!servers.host().is_plain() || count_nvlink_domains(servers, gpus) == gpus.size()) return {};
  return {"transfers between the GPUs of a plain host take no time; `host: h100` and the like have NVLink and PCIe"};
}

}  // namespace fabricsim
