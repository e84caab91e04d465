#pragma once

#include <utility>
#include <vector>

#include "topology/routes.hpp"

namespace fabricsim {

/// An edge of a wait-for graph, of ports, flows or jobs: the first cannot go on until the second does.
using Wait = std::pair<std::uint32_t, std::uint32_t>;

/// The vertices of one cycle, in order; empty if there is none.
std::vector<std::uint32_t> find_cycle(const std::vector<Wait>& waits);

/// A cyclic buffer dependency that traffic between some NICs would have on these routes; empty if there is none.
std::vector<PortId> buffer_dependency_cycle(const Topology& topology, const Routes& routes);

std::string describe_cycle(const Topology& topology, const std::vector<PortId>& cycle);

}  // namespace fabricsim
