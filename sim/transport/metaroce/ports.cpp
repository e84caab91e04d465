#include "transport/metaroce/ports.hpp"

#include <bit>

namespace fabricsim {
namespace {

bool has_port(PortMask ports, unsigned port) { return ((ports >> port) & 1U) != 0; }

}  // namespace

PathPorts::PathPorts(const QpSetup& setup, int paths, Time holdoff)
    : usable_(setup.ports), working_(usable_), ports_correspond_(setup.ports_correspond), holdoff_(holdoff) {
  if (usable_ == 1) return;
  paths_on_.resize(std::bit_width(usable_));
  std::vector<unsigned> ports;
  for (unsigned port = 0; port < paths_on_.size(); ++port) {
    if (has_port(usable_, port)) ports.push_back(port);
  }
  const std::uint32_t base = setup.random.stream("base port").below(ports.size());
  last_target_ = ports[base];
  for (unsigned path = 0; path < static_cast<unsigned>(paths); ++path) {
    const unsigned home = ports[(base + path) % ports.size()];
    placements_.push_back({home, home, {}});
    paths_on_[home] |= path_bit(path);
  }
}

PortMask PathPorts::ports_of_many(PathMask paths) const {
  unsigned ports = 0;
  for (unsigned port = 0; port < paths_on_.size(); ++port) ports |= (paths_on_[port] & paths) != 0 ? 1U << port : 0;
  return static_cast<PortMask>(ports);
}

void PathPorts::move_away(Time now, unsigned path) {
  if (usable_ == 1) return;
  Placement& placement = placements_[path];
  if (placement.port == placement.home) placement.may_return_at = now + holdoff_;
  review_at_ = std::min(review_at_, placement.may_return_at);
  place(path, next_target(placement.port));
}

PathMask PathPorts::review(Time now, PortMask working) {
  working_ = working;
  review_at_ = never;
  PathMask displaced = 0;
  for (unsigned path = 0; path < placements_.size(); ++path) {
    const Placement& placement = placements_[path];
    if (!has_port(working_, placement.port)) {
      move_away(now, path);
      displaced |= path_bit(path);
    } else if (placement.port != placement.home && has_port(working_, placement.home)) {
      if (now >= placement.may_return_at) place(path, placement.home);
      if (now < placement.may_return_at) review_at_ = std::min(review_at_, placement.may_return_at);
    }
  }
  return displaced;
}

void PathPorts::place(unsigned path, unsigned port) {
  paths_on_[placements_[path].port] &= ~path_bit(path);
  paths_on_[port] |= path_bit(path);
  placements_[path].port = port;
}

/// Counts down from the QP's base port, so that QPs do not all move to the failed port's neighbour (7.5.4).
unsigned PathPorts::next_target(unsigned avoid) {
  // What the receiver last said may be stale, so with nothing else left any other port is worth a try.
  for (const PortMask candidates : {working_, usable_}) {
    for (std::size_t tried = 0; tried < paths_on_.size(); ++tried) {
      last_target_ = (last_target_ == 0 ? static_cast<unsigned>(paths_on_.size()) : last_target_) - 1;
      if (last_target_ != avoid && has_port(candidates, last_target_)) return last_target_;
    }
    if (has_port(working_, avoid)) break;
  }
  return avoid;
}

}  // namespace fabricsim
