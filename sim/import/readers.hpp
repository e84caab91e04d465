#pragma once

#include "import/scenario_builder.hpp"
#include "import/source.hpp"
#include "topology/topology.hpp"

namespace fabricsim::importing {

/// A tree as htsim numbers it.
struct TreeShape {
  std::int64_t spines;
  std::int64_t spines_per_pod;
  std::int64_t cores_per_spine;
  std::int64_t core_bundle;
};

/// What traffic needs to know of the imported topology.
struct ImportedFabric {
  Mark mark;
  std::int64_t hosts;
  std::int64_t nics_per_host;
  Rate rate;  ///< Of the first NIC.
  /// By the file's node number, where that is not simply the NIC's; nothing for a switch.
  std::vector<std::optional<NodeId>> nics{};
  std::optional<TreeShape> tree{};
  bool has_gpus = false;
  std::vector<HostName> names{};   ///< Of a real cluster's hosts.
  std::int64_t partial_hosts = 0;  ///< The last ones, which lack a cable.
  /// If not every NIC can reach every other, some that can.
  std::vector<std::pair<NodeId, NodeId>> neighbours{};

  /// As a place. Without `nic`, of the host.
  std::string name(std::int64_t host, std::optional<std::int64_t> nic = std::nullopt) const {
    return (names.empty() ? "host" + std::to_string(host) : names[host].host) +
           (nic ? ".nic" + std::to_string(*nic) : "");
  }
  std::string nic_name(std::int64_t nic) const {
    return name(nic / nics_per_host, nics_per_host == 1 ? std::nullopt : std::optional(nic % nics_per_host));
  }
};

/// What the traffic needs of the default topology, if there is no topology file.
struct FabricNeeds {
  enum class Shape : std::uint8_t { any, fat_tree, gpu_servers };
  static constexpr std::int64_t gpus_per_server = 8;

  Mark mark{};
  std::int64_t hosts = 2;
  std::int64_t nics_per_host = 1;
  Shape shape = Shape::any;

  void raise(const Mark& cause, std::int64_t least_hosts, Shape wanted = Shape::any) {
    if (!mark.source || least_hosts > hosts) mark = cause;
    hosts = std::max(hosts, least_hosts);
    shape = std::max(shape, wanted);
  }
};

/// One of htsim's `failure` lines.
struct FailedUplink {
  Mark mark;
  std::int64_t spine;
  std::int64_t link;
};

/// A size distribution, which becomes a job once the hosts are known.
struct SizeDistribution {
  Mark mark;
  Entry points;
  double mean;
};

/// What has been read from the files so far. The topology is read first.
struct ImportState {
  std::string format;  ///< From --format.
  ScenarioBuilder builder;
  std::optional<ImportedFabric> fabric;
  FabricNeeds needs;
  std::vector<FailedUplink> failures;
  std::vector<SizeDistribution> curves;
  std::optional<Time> first_start;  ///< Of the listed flows.
};

// Each reader records what is wrong in the source, and then throws Source::Abandoned and adds nothing.
void read_ns3_topology(Source& source, ImportState& state);
void read_ns3_flows(Source& source, ImportState& state);
void read_ns3_sizes(Source& source, ImportState& state);
void read_htsim_topology(Source& source, ImportState& state);
void read_htsim_matrix(Source& source, ImportState& state);
void read_simai_topology(Source& source, ImportState& state);
void read_aicb_workload(Source& source, ImportState& state);
void read_aicb_csv(Source& source, ImportState& state);
void read_csv_flows(Source& source, ImportState& state);
void read_ibnetdiscover(Source& source, ImportState& state);
void read_csv_cables(Source& source, ImportState& state);
void read_dot_cables(Source& source, ImportState& state);

/// Unless an earlier file has chosen the transport.
void use_ns3_transport(const Source& source, ScenarioBuilder& builder);

/// One job for all of them, which names them relative to `folder`. Throws LocatedError.
void add_trace(const std::vector<std::filesystem::path>& files, const std::filesystem::path& folder,
               ImportState& state);

/// Unless an earlier file has chosen the transport.
void use_htsim_transport(const Source& source, ScenarioBuilder& builder);

/// Whether one of its first rows names a source, a destination or a size, and another of the three.
bool has_csv_header(Source& source, bool may_be_comment);

/// Whether one of its first rows names a cable's two ends and no size. Ports or a speed make that `certain`.
bool has_cable_header(Source& source, bool certain);
bool is_ibnetdiscover(Source& source);
bool is_dot(Source& source);
bool is_aicb_csv(Source& source);

/// Makes up the topology or the traffic that no file gave, then adds the faults and jobs that depend on the topology.
/// Throws LocatedError.
void complete(ImportState& state);

}  // namespace fabricsim::importing
