#include "fabric/local_settings.hpp"

#include <map>

#include "core/errors.hpp"
#include "topology/places.hpp"

namespace fabricsim {
namespace {

std::vector<PortId> switch_ports_at(const Topology& topology, const Places& places,
                                    const Named<SwitchSettings>& exception) {
  std::vector<PortId> ports = places.arrivals({exception.name});
  if (Places::names_link(exception.name)) {
    if (exception.value.buffer) throw InputError("buffer", "a buffer belongs to a whole switch, not to a link");
    // A direction has its queue at one end and its headroom at the other.
    for (const PortId arrival : std::vector(ports)) ports.push_back(topology.port(arrival).opposite);
  }
  std::erase_if(ports, [&](PortId id) { return id < topology.nic_ports(); });
  if (ports.empty()) throw InputError("this place has no switch in it");
  return ports;
}

}  // namespace

LocalSettings::LocalSettings(const Topology& topology, const Switches& switches)
    : distinct_{{switches.all, "switch"}}, by_port_(topology.ports().size(), &distinct_.front()) {
  if (switches.at.empty()) return;
  const Places places(topology);
  for (const Named<SwitchSettings>& exception : switches.at) {
    const std::string key = "switch.at." + exception.name;
    apply(exception.value, key, under_key(key, [&] { return switch_ports_at(topology, places, exception); }));
  }
}

void LocalSettings::apply(const SwitchSettings& exception, const std::string& key, const std::vector<PortId>& ports) {
  // Ports that were alike before are alike after, and go on sharing.
  std::map<const Local*, const Local*> successors;
  for (const PortId id : ports) {
    const Local*& successor = successors[by_port_[id]];
    if (successor == nullptr) {
      Local& local = distinct_.emplace_back(Local{at(id).settings, key, at(id).has_own_buffer || exception.buffer});
      local.settings.override_with(exception);
      successor = &local;
    }
    by_port_[id] = successor;
  }
}

}  // namespace fabricsim
