#pragma once

#include "core/random.hpp"
#include "topology/routes.hpp"
#include "transport/packet.hpp"

namespace fabricsim {

/// Pinned routing: a controller that knows every QP gives each a route, so as to even out the links' loads.
class RoutePlanner {
 public:
  RoutePlanner(const Topology& topology, const Routes& routes, Random random);

  /// Asks for a route for what the QP sends by this NIC port.
  void request(QpId qp, PortId first, NodeId destination);
  /// Plans the routes asked for since the last call. Earlier ones stay as they are.
  void plan();

  /// The port by which a packet of the QP that came in by `entry` should leave.
  std::optional<PortIndex> port_for(QpId qp, PortId entry) const;

 private:
  struct PinnedRoute {
    NodeId destination;
    std::vector<PortId> ports;
  };

  bool penalize_overloaded_links(const PinnedRoute& route);
  void choose_route(PinnedRoute& route);
  double cheapest(NodeId from, NodeId destination);

  struct Choice {
    std::uint64_t search = 0;
    double cost = 0;
    PortId port = 0;
  };

  const Topology& topology_;
  const Routes& routes_;
  Random random_;
  std::vector<int> loads_;
  std::vector<double> penalties_;
  std::vector<PortId> penalized_;
  std::vector<std::vector<PinnedRoute>> by_qp_;
  std::vector<std::pair<QpId, std::size_t>> waiting_;
  std::vector<Choice> choices_;
  std::uint64_t search_ = 0;
};

}  // namespace fabricsim
