#pragma once

#include "workload/graph/graph.hpp"

namespace fabricsim {

/// Every rank launches the operation and waits for it, so many times. No iteration takes less than `least`.
Graph repeat_collective(const ServerModel& servers, const NcclSettings& settings, const std::vector<GpuId>& gpus,
                        const Request& request, std::int64_t iterations, Time least = {});

std::size_t count_nvlink_domains(const ServerModel& servers, const std::vector<GpuId>& gpus);

/// A caveat, if some of these GPUs share a host in which nothing takes time.
std::vector<std::string> doubts_about_plain_hosts(const ServerModel& servers, const std::vector<GpuId>& gpus);

}  // namespace fabricsim
