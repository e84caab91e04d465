#include "diagnosis/places.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace fabricsim {
namespace {

constexpr double nearly_all = 0.95;
/// Fewer of a place's links are more likely separate faults that it happens to hold.
constexpr double enough_links = 1.0 / 3;

/// "spine*" for spine3, and "host*" for any NIC.
std::string tier_of(const std::string& name) { return name.substr(0, name.find_first_of("0123456789")) + "*"; }
/// "host3" for host3.nic1, and "plane2" for plane2.leaf0.
std::string parent_of(const std::string& name) { return name.substr(0, name.find('.')); }
std::string itself(const std::string& name) { return name; }

class Locator {
 public:
  Locator(const Telemetry& telemetry, const Evidence& evidence)
      : telemetry_(telemetry),
        topology_(telemetry.topology),
        evidence_(evidence),
        total_(std::reduce(evidence.by_port.begin(), evidence.by_port.end())),
        worst_(std::ranges::max(telemetry.port_ids(), {}, [&](PortId id) { return evidence.by_port[id]; })) {}

  Suspect find() const {
    const Port& port = topology_.port(worst_);
    const Suspect direction{topology_.port_name(port.opposite), evidence_.by_port[worst_] / total_};
    const std::optional<std::size_t> index = topology_.parallel_index(worst_);
    Suspect cable{index ? fmt::format("{}/{}", cables().place, *index) : cables().place, on_cable(worst_) / total_};
    for (const Suspect& each : {direction, cable, cables()}) {
      if (each.share >= nearly_all) return each;
    }
    for (const auto group_of : {itself, parent_of, tier_of}) {
      // If either end would do, the higher tier is named.
      for (const NodeId end : {std::max(port.node, port.peer), std::min(port.node, port.peer)}) {
        if (const auto group = group_round(end, group_of)) return *group;
      }
    }
    if (!evidence_.is_at_one_end) return cable;
    double at_node = 0;
    for (const PortId id : topology_.ports_of(port.node)) at_node += evidence_.by_port[id];
    return {topology_.name(port.node), at_node / total_, true};
  }

 private:
  double on_cable(PortId id) const { return evidence_.by_port[id] + evidence_.by_port[topology_.port(id).opposite]; }

  /// All those between the ends of the worst.
  Suspect cables() const {
    const Port& port = topology_.port(worst_);
    double sum = 0;
    for (const PortId id : topology_.ports_of(port.node)) {
      if (topology_.port(id).peer == port.peer) sum += on_cable(id);
    }
    const auto [lower, higher] = std::minmax(port.node, port.peer);
    return {topology_.name(lower) + "--" + topology_.name(higher), sum / total_};
  }

  std::optional<Suspect> group_round(NodeId member, std::string (*group_of)(const std::string&)) const {
    const std::string name = group_of(topology_.name(member));
    std::vector<bool> is_in(topology_.nodes());
    for (NodeId node = 0; node < is_in.size(); ++node) is_in[node] = group_of(topology_.name(node)) == name;
    double sum = 0;
    double able = 0;
    double showing = 0;
    for (const PortId id : telemetry_.port_ids()) {
      const Port& port = topology_.port(id);
      if (!is_in[port.node] && (evidence_.is_at_one_end || !is_in[port.peer])) continue;
      sum += evidence_.by_port[id];
      able += !evidence_.needs_traffic || telemetry_.ports[port.opposite].tx_bytes > 0 ? 1 : 0;
      showing += evidence_.by_port[id] > 0 ? 1 : 0;
    }
    if (sum < nearly_all * total_ || showing <= enough_links * std::min(able, evidence_.events)) return std::nullopt;
    return Suspect{name, sum / total_, true};
  }

  const Telemetry& telemetry_;
  const Topology& topology_;
  const Evidence& evidence_;
  double total_;
  PortId worst_;
};

}  // namespace

Suspect locate(const Telemetry& telemetry, const Evidence& evidence) { return Locator(telemetry, evidence).find(); }

}  // namespace fabricsim
