#include "fabric/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "topology/cycles.hpp"

namespace fabricsim {
namespace {

/// The port that falls shortest of what it needs, among all that do.
struct Shortfall {
  std::size_t ports = 0;
  PortId worst = 0;
  Bytes has = 0;
  Bytes needs = 0;
};

template <class Needed>
Shortfall find_shortfall(const Provisioning& fabric, FlowControl admission, Bytes LaneRules::* supply, Needed needed) {
  const Topology& topology = fabric.topology();
  Shortfall found;
  for (PortId id = topology.port_id(topology.nics(), 0); id < topology.ports().size(); ++id) {
    for (const LaneRules& lane : fabric.rules(id).lanes) {
      if (lane.admission != admission || lane.*supply >= needed(id)) continue;
      if (needed(id) > found.needs) found = {found.ports, id, lane.*supply, needed(id)};
      ++found.ports;
      break;
    }
  }
  return found;
}

bool is_lossless(const Provisioning& fabric, PortId id) {
  return std::ranges::any_of(fabric.rules(id).lanes,
                             [](const LaneRules& lane) { return lane.admission != FlowControl::none; });
}

}  // namespace

std::vector<std::string> advise(const Provisioning& fabric, const Switches& switches) {
  const Topology& topology = fabric.topology();
  const auto link_into = [&](PortId id) { return topology.port_name(topology.port(id).opposite); };
  std::vector<std::string> warnings;

  const Shortfall headroom = find_shortfall(fabric, FlowControl::pause, &LaneRules::headroom, [&](PortId id) {
    return headroom_needed(topology.port(id), fabric.rules(id).pipeline, fabric.largest_frame());
  });
  if (headroom.ports > 0) {
    warnings.push_back(
        fmt::format("PFC headroom is too small on {}, so lossless traffic can be dropped: {} needs {} bytes and has {}",
                    counted(headroom.ports, "port"), link_into(headroom.worst), headroom.needs, headroom.has));
  }
  const Shortfall credits = find_shortfall(fabric, FlowControl::credit, &LaneRules::credits,
                                           [&](PortId id) { return fabric.credits_needed(id); });
  if (credits.ports > 0) {
    warnings.push_back(fmt::format(
        "credits cover less than a round trip on {}, which will run below line rate: {} needs {} bytes and has {}",
        counted(credits.ports, "port"), link_into(credits.worst), credits.needs, credits.has));
  }

  const auto on_credits = [](const Lane& lane) {
    return lane.transports.front()->flow_control() == FlowControl::credit;
  };
  if (switches.all.pfc.enabled && std::ranges::all_of(fabric.lanes(), on_credits)) {
    warnings.emplace_back("switch.pfc does not apply to InfiniBand, whose links use credits");
  }
  if (switches.all.credits && std::ranges::none_of(fabric.lanes(), on_credits)) {
    warnings.emplace_back("switch.credits applies only to InfiniBand");
  }
  return warnings;
}

std::optional<std::string> advise_on_cycles(const Provisioning& fabric, const Routes& routes, const std::string& when) {
  const auto lossless = [&](PortId id) { return is_lossless(fabric, fabric.topology().port(id).opposite); };
  if (std::ranges::none_of(std::views::iota(PortId{0}, static_cast<PortId>(fabric.topology().ports().size())),
                           lossless))
    return std::nullopt;
  const std::vector<PortId> cycle = buffer_dependency_cycle(fabric.topology(), routes);
  if (cycle.empty() || !std::ranges::all_of(cycle, lossless)) return std::nullopt;
  return fmt::format("{}the routes allow a cyclic buffer dependency, so lossless traffic can deadlock; the cycle: {}",
                     when, describe_cycle(fabric.topology(), cycle));
}

}  // namespace fabricsim
