// There is no plan to check against, so whatever most of the fabric does is taken to be right.

#include "topology/miswiring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/most_common.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

class WiringCheck {
 public:
  using Cases = std::vector<std::string>;

  WiringCheck(const Topology& topology, const std::vector<Tier>& tiers)
      : topology_(topology), tiers_(tiers), height_(topology.nodes()), cabled_nics_(topology.hosts()) {
    for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
      for (const NodeId node : tiers[tier].switches) height_[node] = tier + 1;
    }
    for (NodeId nic = 0; nic < topology.nics(); ++nic) {
      if (!topology.ports_of(nic).empty()) ++cabled_nics_[topology.host_of(nic)];
    }
  }

  /// Hosts that lack the fewest come first: one that lacks most is probably of another kind.
  Cases missing_cables() const {
    std::vector<HostId> hosts(topology_.hosts());
    std::iota(hosts.begin(), hosts.end(), 0);
    std::ranges::stable_sort(hosts, std::greater{}, [&](HostId host) { return cabled_nics_[host]; });
    Cases cases;
    for (const HostId host : hosts) {
      std::vector<std::string> bare;
      for (NodeId nic = topology_.nic_of(host); nic < topology_.nic_of(host + 1); ++nic) {
        if (topology_.ports_of(nic).empty()) bare.push_back(fmt::format("nic{}", rail_of(nic)));
      }
      if (!bare.empty()) cases.push_back(fmt::format("{} has none on {}", topology_.host_name(host), join(bare, ", ")));
    }
    return cases;
  }

  /// A NIC is astray on a leaf that has at least twice as many of another rail.
  Cases miswired_rails() const {
    Cases cases;
    for (NodeId leaf = topology_.nics(); leaf < topology_.nodes(); ++leaf) {
      std::vector<NodeId> nics;
      std::map<std::uint32_t, std::size_t> rails;
      for (const PortId id : topology_.ports_of(leaf)) {
        const NodeId nic = topology_.port(id).peer;
        // A host with half its cables or fewer is of another kind, such as a storage server, and has no rails.
        if (!topology_.is_nic(nic) || 2 * cabled_nics_[topology_.host_of(nic)] <= topology_.nics_per_host()) continue;
        nics.push_back(nic);
        ++rails[rail_of(nic)];
      }
      if (nics.empty()) continue;
      const std::uint32_t usual = most_common(rails);
      for (const NodeId nic : nics) {
        if (2 * rails[rail_of(nic)] > rails[usual]) continue;
        if (std::ranges::count(nics, topology_.nic_of(topology_.host_of(nic), usual)) > 0 && is_shared(rails)) continue;
        cases.push_back(fmt::format("{} is on {}, where {} of {} NICs are nic{}", describe(nic), topology_.name(leaf),
                                    rails[usual], nics.size(), usual));
      }
    }
    return cases;
  }

  Cases slow_links() const {
    std::map<std::pair<std::size_t, std::size_t>, std::map<Rate, std::size_t>> rates;
    for (const Port& port : topology_.ports()) ++rates[{height_[port.node], height_[port.peer]}][port.rate];
    Cases cases;
    for (PortId id = 0; id < topology_.ports().size(); ++id) {
      const Port& port = topology_.port(id);
      const Rate usual = most_common(rates[{height_[port.node], height_[port.peer]}]);
      if (port.opposite < id || port.rate >= usual) continue;
      std::string link = topology_.port_name(id);
      link.replace(link.find("->"), 2, "--");
      cases.push_back(fmt::format("{} runs at {}, and others like it at {}", link, show(port.rate), show(usual)));
    }
    return cases;
  }

  Cases uneven_uplinks() const {
    Cases cases;
    for (const Tier& tier : tiers_) {
      std::map<std::size_t, std::size_t> totals;
      for (const NodeId node : tier.switches) ++totals[count_uplinks(node)];
      const std::size_t usual = most_common(totals);
      for (const NodeId node : tier.switches) {
        if (count_uplinks(node) != usual) {
          cases.push_back(fmt::format("{} has {}, where most of its tier have {}", topology_.name(node),
                                      counted(count_uplinks(node), "uplink"), usual));
          continue;
        }
        const std::map<NodeId, std::size_t> uplinks = uplinks_of(node);
        if (uplinks.empty()) continue;
        const auto [fewest, most] = std::ranges::minmax_element(uplinks, {}, [](const auto& up) { return up.second; });
        if (fewest->second == most->second) continue;
        cases.push_back(fmt::format("{} has {} to {}, but {} to {}", topology_.name(node),
                                    counted(most->second, "cable"), topology_.name(most->first), fewest->second,
                                    topology_.name(fewest->first)));
      }
    }
    return cases;
  }

 private:
  std::uint32_t rail_of(NodeId nic) const { return nic % topology_.nics_per_host(); }

  /// Whether the leaf is meant for several rails, as a top-of-rack switch is.
  static bool is_shared(const std::map<std::uint32_t, std::size_t>& rails) {
    const std::size_t most = rails.at(most_common(rails));
    return std::ranges::count(std::views::values(rails), most) > 1;
  }

  std::string describe(NodeId nic) const {
    const std::vector<HostName>& names = topology_.host_names();
    if (names.empty() || rail_of(nic) >= names[topology_.host_of(nic)].nics.size()) return topology_.name(nic);
    return fmt::format("{} ({})", topology_.name(nic), names[topology_.host_of(nic)].nics[rail_of(nic)]);
  }

  /// The cables to each switch above.
  std::map<NodeId, std::size_t> uplinks_of(NodeId node) const {
    std::map<NodeId, std::size_t> cables;
    for (const PortId id : topology_.ports_of(node)) {
      if (height_[topology_.port(id).peer] > height_[node]) ++cables[topology_.port(id).peer];
    }
    return cables;
  }

  std::size_t count_uplinks(NodeId node) const {
    return std::ranges::count_if(topology_.ports_of(node),
                                 [&](PortId id) { return height_[topology_.port(id).peer] > height_[node]; });
  }

  const Topology& topology_;
  const std::vector<Tier>& tiers_;
  std::vector<std::size_t> height_;
  std::vector<std::uint32_t> cabled_nics_;  ///< By host.
};

}  // namespace

std::vector<Miswiring> find_miswiring(const Topology& topology, const std::vector<Tier>& tiers) {
  const WiringCheck check(topology, tiers);
  std::vector<Miswiring> found{{"Miswired rails", check.miswired_rails()},
                               {"Slow links", check.slow_links()},
                               {"Uneven uplinks", check.uneven_uplinks()},
                               {"Missing cables", check.missing_cables()}};
  std::erase_if(found, [](const Miswiring& one) { return one.cases.empty(); });
  return found;
}

}  // namespace fabricsim
