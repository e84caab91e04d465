#include "topology/shape.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "topology/places.hpp"

namespace fabricsim {
namespace {

Settings declare_cable(std::optional<Rate>& rate, std::optional<Time>& delay) {
  return {
      setting::rate("rate", rate, "Speed in each direction.").otherwise("as the tier below"),
      setting::time("delay", delay, "One-way propagation; fibre takes 5ns a metre.")
          .within(0s, 1s)
          .otherwise("as the tier below"),
  };
}

void check_node_count(std::int64_t nodes) {
  if (nodes > static_cast<std::int64_t>(most_nodes)) {
    throw InputError(fmt::format("this fabric has {} nodes or more; the limit is {}", nodes, most_nodes));
  }
}

}  // namespace

Settings LinkSettings::declare() {
  return declare_cable(rate, delay) + Settings{setting::count("count", count, "Parallel cables.").within(1, 1024)};
}

LinkSettings LinkSettings::over(const LinkSettings& base) const {
  return {rate ? rate : base.rate, delay ? delay : base.delay, count};
}

Wiring::Wiring(std::int64_t hosts, std::uint32_t nics_per_host)
    : hosts_(static_cast<std::uint32_t>(hosts)), nics_per_host_(nics_per_host) {
  check_node_count(hosts);
  check_node_count(hosts * nics_per_host);
}

NodeId Wiring::add_switches(const std::string& stem, std::int64_t count) {
  const auto first = static_cast<NodeId>(std::size_t{hosts_} * nics_per_host_ + switch_names_.size());
  check_node_count(first + count);
  for (std::int64_t index = 0; index < count; ++index) add_switch(stem + std::to_string(index));
  return first;
}

NodeId Wiring::add_switch(std::string name) {
  switch_names_.push_back(std::move(name));
  return static_cast<NodeId>(std::size_t{hosts_} * nics_per_host_ + switch_names_.size() - 1);
}

void Wiring::connect(NodeId a, NodeId b, const LinkSettings& link) {
  check_room_for(link.count);
  cables_.insert(cables_.end(), static_cast<std::size_t>(link.count), {a, b, link.rate.value(), link.delay.value()});
}

void Wiring::check_room_for(std::int64_t cables) const {
  if (cables_.size() + static_cast<std::size_t>(cables) > most_cables) {
    throw InputError(fmt::format("this fabric has more than {} cables, the limit", most_cables));
  }
}

void Wiring::connect_host(HostId host, NodeId leaf, const LinkSettings& link) {
  for (std::uint32_t nic = 0; nic < nics_per_host_; ++nic) connect(host * nics_per_host_ + nic, leaf, link);
}

Settings Shape::declare() {
  const auto exception = [](Exception& at) {
    return setting::group("", "", [&at] {
      return Settings{
          setting::rate("rate", at.rate, "Speed of the link, or of all the node's links.").otherwise("unchanged"),
          setting::time("delay", at.delay, "Likewise, their propagation delay.").within(0s, 1s).otherwise("unchanged"),
          setting::size("buffer", at.buffer, "The switch's buffer, in place of switch.buffer.")
              .at_least(1)
              .otherwise("unchanged"),
      };
    });
  };
  return Settings{setting::group("link", "The hosts' links, and the default for all others.",
                                 [this] { return link_.declare(); })} +
         declare_own() +
         Settings{
             setting::count(nics_key(), nics_, "NICs on each host.").within(1, 64).otherwise("host.nics"),
             setting::named("at", exceptions_, "Exceptions, by place.", exception).dotted_names(),
             setting::group("prices", "Your prices, in any one currency, for `fabricsim topology`.",
                            [this] {
                              return Settings{
                                  setting::number("port", prices_.port, "One switch port.").otherwise("not counted"),
                                  setting::number("optic", prices_.optic, "One transceiver; a cable needs two.")
                                      .otherwise("not counted"),
                                  setting::number("nic", prices_.nic, "One NIC.").otherwise("not counted"),
                              };
                            }),
         };
}

Topology Shape::build(std::optional<int> host_nics, int usual_nics) {
  if (nics_ && host_nics && *nics_ != *host_nics) {
    throw InputError(
        nics_key(), fmt::format("the topology has {} {} but each host has {} NICs (host.nics); make them equal", *nics_,
                                nics_key(), *host_nics));
  }
  nics_ = nics_.value_or(host_nics.value_or(usual_nics));
  Topology topology = wire(static_cast<std::uint32_t>(*nics_)).finish();
  if (!exceptions_.empty()) apply_exceptions(topology);
  return topology;
}

void Shape::apply_exceptions(Topology& topology) const {
  const Places places(topology);
  for (const Named<Exception>& at : exceptions_) {
    under_key("at." + at.name, [&] {
      for (const PortId id : places.crossings({at.name})) {
        const Port& port = topology.port(id);
        topology.set_cable(id, at.value.rate.value_or(port.rate), at.value.delay.value_or(port.delay));
      }
      if (!at.value.buffer) return;
      for (const NodeId node : places.nodes({at.name})) {
        if (topology.is_nic(node)) throw InputError("buffer", "only a switch has a buffer");
        topology.set_buffer(node, *at.value.buffer);
      }
    });
  }
}

}  // namespace fabricsim
