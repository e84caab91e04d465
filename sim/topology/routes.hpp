#pragma once

#include <span>
#include <vector>

#include "topology/topology.hpp"

namespace fabricsim {

/// The equal-cost shortest routes from every switch to every NIC. NICs never forward.
///
/// NICs that are attached to the same switches form a group, their "home". A switch keeps one entry for each home, and
/// not for each NIC.
class Routes {
  /// A stretch of `ports_`.
  struct Hops {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };
  struct Address {
    std::uint32_t home;
    std::uint32_t last_hop;  ///< The first of its entries in `last_hops_`.
  };
  struct LastHop {
    NodeId from;
    Hops hops;
  };
  static constexpr std::uint32_t at_home = ~0U;

 public:
  /// One switch's part of the routes.
  struct From {
    NodeId node;
    bool has_nics;
    const Hops* by_home;
    const Address* addresses;
    const LastHop* last_hops;
    const PortIndex* ports;

    std::span<const PortIndex> next_hops(NodeId nic) const {
      const Address address = addresses[nic];
      const Hops* hops = &by_home[address.home];
      if (!has_nics) return {ports + hops->first, hops->count};
      const LastHop* last = &last_hops[address.last_hop];
      // Whether this is a packet's last switch cannot be predicted, so no branch depends on that alone.
      const bool is_home = hops->first == at_home;
      while ((last->from ^ node) * static_cast<std::uint32_t>(is_home) != 0) ++last;
      hops = std::array{hops, &last->hops}[is_home ? 1 : 0];
      return {ports + hops->first, hops->count};
    }
  };

  /// Routes round the cables that have an end among `dead`.
  explicit Routes(const Topology& topology, const std::vector<PortId>& dead = {});

  /// The ports on which a switch may forward towards a NIC; none if it is cut off.
  std::span<const PortIndex> next_hops(NodeId node, NodeId nic) const { return from(node).next_hops(nic); }
  From from(NodeId node) const {
    return {node,
            has_nics_[node] != 0,
            &table_[(node - first_switch_) * homes_],
            addresses_.data(),
            last_hops_.data(),
            ports_.data()};
  }

  /// The ports of `source` that begin a shortest route to `destination`; none if there is no route.
  std::vector<PortIndex> first_hops(NodeId source, NodeId destination) const;

  /// One shortest route, as the ports that it leaves by; empty if there is none.
  std::vector<PortId> route(NodeId source, NodeId destination) const;

  /// Every port by which a packet for `destination` could leave a switch, having reached one of `switches`.
  std::vector<PortId> ports_used(std::vector<NodeId> switches, NodeId destination) const;

  /// One NIC from each home.
  const std::vector<NodeId>& residents() const { return residents_; }

 private:
  std::vector<std::vector<NodeId>> find_homes();
  void fill_table(const std::vector<std::vector<NodeId>>& homes);
  std::vector<PortId> route_by(PortId first, NodeId destination) const;

  const Topology* topology_;
  std::vector<bool> alive_;
  NodeId first_switch_;
  std::size_t homes_ = 0;
  std::vector<NodeId> residents_;
  std::vector<Address> addresses_;
  std::vector<std::uint8_t> has_nics_;  ///< By node.
  std::vector<Hops> table_;
  std::vector<LastHop> last_hops_;  ///< For each NIC, the switches that it is attached to; at least one entry.
  std::vector<PortIndex> ports_;
};

}  // namespace fabricsim
