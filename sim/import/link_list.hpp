#pragma once

#include "import/readers.hpp"

namespace fabricsim::importing {

/// The body that the ns-3 RDMA model's and SimAI's topology files share: the switches' numbers, then a link a line.
struct LinkList {
  struct Link {
    Cable cable;  ///< Between the file's node numbers.
    double loss;
    int line;
  };

  std::vector<NodeId> switches;  ///< In the order listed.
  std::vector<bool> is_switch;   ///< By node number.
  std::vector<Link> links;

  static LinkList read(Source& source, ScenarioBuilder& builder, std::int64_t nodes, std::int64_t switches,
                       std::int64_t links);

  /// Adds the topology, and its lossy links as faults. `nics` are the node numbers of the NICs, host by host.
  /// Switches without links are left out.
  void add_to(ImportState& state, Source& source, const std::vector<NodeId>& nics, std::uint32_t nics_per_host) const;
};

/// These files stop at their declared count, and often have spare lines or a legend after it.
void warn_of_spare_lines(Source& source, ScenarioBuilder& builder, std::int64_t declared, const std::string& noun);

}  // namespace fabricsim::importing
