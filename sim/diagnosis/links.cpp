// Cables that go dark, corrupt packets or run slowly.

#include <algorithm>
#include <numeric>

#include "diagnosis/checks.hpp"
#include "diagnosis/places.hpp"

namespace fabricsim::check {
namespace {

template <class Count>
std::vector<double> for_each_port(const Telemetry& telemetry, const Count& count) {
  std::vector<double> counts(telemetry.ports.size());
  for (const PortId id : telemetry.port_ids()) counts[id] = static_cast<double>(count(id));
  return counts;
}

}  // namespace

std::optional<Finding> outage(const Telemetry& telemetry) {
  const PortCounters& worst = *std::ranges::max_element(telemetry.ports, {}, &PortCounters::down);
  if (worst.down <= Time{}) return std::nullopt;
  const auto seconds_down = for_each_port(telemetry, [&](PortId id) { return to_seconds(telemetry.ports[id].down); });
  const Suspect suspect = locate(telemetry, {.by_port = seconds_down, .is_at_one_end = false, .needs_traffic = false});
  const auto has_lost = [](const PortCounters& port) { return port.drops_fault > port.crc_errors; };
  return Finding{"",
                 "outage",
                 suspect.place,
                 to_microseconds(worst.down),
                 {},
                 worst.link_downs,
                 std::ranges::none_of(telemetry.ports, has_lost)};
}

std::optional<Finding> lossy_link(const Telemetry& telemetry) {
  const auto errors = for_each_port(telemetry, [&](PortId id) { return telemetry.ports[id].crc_errors; });
  const double total = std::reduce(errors.begin(), errors.end());
  if (total == 0) return std::nullopt;
  const Suspect suspect =
      locate(telemetry, {.by_port = errors, .is_at_one_end = true, .needs_traffic = true, .events = total});
  return Finding{"", "lossy_link", suspect.place, suspect.share, {}, std::llround(total), total < least_events};
}

/// A port that takes longer to send its bytes than its rate allows.
std::optional<Finding> slow_link(const Telemetry& telemetry) {
  constexpr double slow = 0.95;
  const auto delay = [&](PortId id) {
    const double nominal = telemetry.nominal_sending(id);
    return nominal < slow * telemetry.sending(id) ? telemetry.sending(id) - nominal : 0;
  };
  const PortId worst = std::ranges::max(telemetry.port_ids(), {}, delay);
  if (delay(worst) <= noticeable * telemetry.busiest_seconds()) return std::nullopt;
  const Topology& topology = telemetry.topology;
  const auto is_slow = for_each_port(telemetry, [&](PortId id) { return delay(topology.port(id).opposite) > 0; });
  const Suspect suspect = locate(telemetry, {.by_port = is_slow, .is_at_one_end = false, .needs_traffic = true});
  return Finding{"", "slow_link", suspect.is_node ? suspect.place : topology.port_name(worst),
                 telemetry.nominal_sending(worst) / telemetry.sending(worst)};
}

}  // namespace fabricsim::check
