#pragma once

#include <span>
#include <vector>

#include "topology/topology.hpp"

namespace fabricsim {

/// The equal-cost shortest routes from every switch to every NIC. NICs never forward.
///
/// NICs that hang from the same switches share a "home", and a switch keeps one entry per home, not per NIC.
class Routes {
 public:
  /// Routes round the cables that have an end among `dead`.
  explicit Routes(const Topology& topology, const std::vector<PortId>& dead = {});

  /// The ports on which a switch may forward towards a NIC; none if it is cut off.
  std::span<const PortIndex> next_hops(NodeId from, NodeId nic) const {
    const Address& address = addresses_[nic];
    const Hops hops = table_[(from - first_switch_) * homes_ + address.home];
    if (hops.first != at_home) return {hop_ports_.data() + hops.first, hops.count};
    std::uint32_t first = address.first_cable;
    while (cable_switches_[first] != from) ++first;
    std::uint32_t end = first + 1;
    while (cable_switches_[end] == from) ++end;
    return {cable_ports_.data() + first, end - first};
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
  struct Address {
    std::uint32_t home;
    std::uint32_t first_cable;
  };
  struct Hops {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };
  static constexpr std::uint32_t at_home = ~0U;

  std::vector<std::vector<NodeId>> find_homes();
  void fill_table(const std::vector<std::vector<NodeId>>& homes);
  std::vector<PortId> route_by(PortId first, NodeId destination) const;

  const Topology* topology_;
  std::vector<bool> alive_;
  NodeId first_switch_;
  std::size_t homes_ = 0;
  std::vector<NodeId> residents_;
  std::vector<Address> addresses_;
  std::vector<Hops> table_;
  std::vector<PortIndex> hop_ports_;
  // The switch ends of each NIC's cables, sorted by switch, with a sentinel after each NIC.
  std::vector<NodeId> cable_switches_;
  std::vector<PortIndex> cable_ports_;
};

}  // namespace fabricsim
