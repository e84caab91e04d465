#pragma once

#include <vector>

#include "topology/routes.hpp"

namespace fabricsim {

/// The switches that are a given number of cables from the nearest NIC.
struct Tier {
  std::string name;
  std::vector<NodeId> switches{};
  std::size_t ports = 0;
  std::size_t largest_radix = 0;
  Rate down{};
  Rate up{};
};

/// From the leaves upwards. Switches that no NIC can reach come last.
std::vector<Tier> find_tiers(const Topology& topology);

/// The most that the lower-numbered half of the hosts can send to the other half at once.
Rate bisection_bandwidth(const Topology& topology);

/// Equal-cost shortest routes between two NICs; parallel cables count apart.
double count_routes(const Topology& topology, const Routes& routes, NodeId source, NodeId destination);

}  // namespace fabricsim
