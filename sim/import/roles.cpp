// A list of cables seldom says which devices are switches. Their names, their ports' names and their neighbours do.

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <set>

#include "core/text.hpp"
#include "import/cabling.hpp"

namespace fabricsim::importing {
namespace {

using Role = Cabling::Role;

bool has_form(const std::string& text, const std::regex& form) {
  return std::regex_search(lower_case(text.substr(0, 255)), form);
}

Role role_of_port(const std::string& port) {
  static const std::regex on_switch(R"(^(swp|ethernet|etp|(et|xe|ge)-|[a-z]*gige|\d+ge\d|eth?\d+/\d))");
  static const std::regex on_host(R"(^(mlx|hca|ib\d|ibp|en[spo]\d|nic|rdma|roce|bond|bnxt|ionic))");
  if (has_form(port, on_switch)) return Role::network_switch;
  return has_form(port, on_host) ? Role::host : Role::unknown;
}

class RoleFinder {
 public:
  RoleFinder(std::vector<Cabling::Device>& devices, std::vector<Cabling::Link>& links)
      : devices_(devices), links_(links) {}

  void read_names() {
    for (Cabling::Device& device : devices_) {
      if (role_named(device.name) == Role::management && device.role != Role::host) device.role = Role::management;
    }
    for (const Cabling::Link& link : links_) {
      for (const Cabling::End& end : link.ends) suggest(end.device, role_of_port(end.port));
    }
    is_certain_.reserve(devices_.size());
    for (const Cabling::Device& device : devices_) is_certain_.push_back(device.role != Role::unknown);
    for (std::size_t device = 0; device < devices_.size(); ++device) suggest(device, role_named(devices_[device].name));
  }

  /// Returns how many cables it had. Whatever a switch's own eth0 goes to is part of it.
  std::size_t drop_management_network() {
    static const std::regex management_port(R"(^(eth0$|mgmt|management|ma\d|bmc|ipmi|idrac|ilo|psu|power|console))");
    const auto is_management_port = [&](const Cabling::End& end) {
      return has_form(end.port, management_port) && (end.port != "eth0" || role(end) == Role::network_switch);
    };
    for (const Cabling::Link& link : links_) {
      for (std::size_t side = 0; side < 2; ++side) {
        const Cabling::End& other = link.ends.at(1 - side);
        if (is_management_port(link.ends.at(side)) && !is_management_port(other) && role(other) != Role::host) {
          devices_[other.device].role = Role::management;
        }
      }
    }
    return std::erase_if(links_, [&](const Cabling::Link& link) {
      return std::ranges::any_of(
          link.ends, [&](const Cabling::End& end) { return role(end) == Role::management || is_management_port(end); });
    });
  }

  /// A device with one cable forwards nothing, and a host is cabled to switches.
  void read_wiring() {
    std::vector<std::size_t> cables(devices_.size());
    for (const Cabling::Link& link : links_) {
      for (const Cabling::End& end : link.ends) ++cables[end.device];
    }
    for (std::size_t device = 0; device < devices_.size(); ++device) {
      if (cables[device] == 1) suggest(device, Role::host);
      if (cables[device] > 16) suggest(device, Role::network_switch);
    }
    for (const auto& [ends, rate, delay, word] : links_) {
      if (role(ends[0]) == Role::host) suggest(ends[1].device, Role::network_switch);
      if (role(ends[1]) == Role::host) suggest(ends[0].device, Role::network_switch);
    }
  }

  /// Such as a front-end NIC: a port of one name that is far slower than its host's fastest, on every host that has it.
  std::set<std::string> drop_slow_networks() {
    std::map<std::size_t, Rate> fastest;
    for_each_host_port(
        [&](const Cabling::End& end, Rate rate) { fastest[end.device] = std::max(fastest[end.device], rate); });
    std::map<std::string, std::vector<bool>> are_slow;
    for_each_host_port(
        [&](const Cabling::End& end, Rate rate) { are_slow[end.port].push_back(rate * 2 <= fastest[end.device]); });
    std::set<std::string> ports;
    for (const auto& [port, slow] : are_slow) {
      if (slow.size() > 1 && std::ranges::count(slow, false) == 0) ports.insert(port);
    }
    const auto is_slow = [&](const Cabling::End& end) { return role(end) == Role::host && ports.contains(end.port); };
    std::erase_if(links_, [&](const Cabling::Link& link) { return std::ranges::any_of(link.ends, is_slow); });
    return ports;
  }

  /// Hosts are seldom cabled to each other, so a guess that makes them so is not trusted.
  bool is_in_doubt(const Cabling::Link& link, const Cabling::End& end) const {
    const bool joins_hosts = role(link.ends[0]) == Role::host && role(link.ends[1]) == Role::host;
    return role(end) == Role::unknown || (joins_hosts && !is_certain_[end.device]);
  }

 private:
  template <class Action>
  void for_each_host_port(const Action& action) const {
    for (const Cabling::Link& link : links_) {
      for (const Cabling::End& end : link.ends) {
        if (role(end) == Role::host && link.rate && !end.port.empty()) action(end, *link.rate);
      }
    }
  }

  Role role(const Cabling::End& end) const { return devices_[end.device].role; }
  void suggest(std::size_t device, Role role) {
    if (devices_[device].role == Role::unknown) devices_[device].role = role;
  }

  std::vector<Cabling::Device>& devices_;
  std::vector<Cabling::Link>& links_;
  std::vector<bool> is_certain_;  ///< By device: the file or a port's name gave its role.
};

}  // namespace

Cabling::Role role_named(const std::string& text) {
  // In NVIDIA Air, a `fake` device stands for ports without a cable.
  static const std::regex management("(^|[^a-z])oob|mgmt|management|^fake$");
  // The last word tells: leaf1-node2 is a host, and gpu-leaf1 a switch.
  static const std::regex last_word(
      R"(.*(?:(leaf|spine|switch|router|fabric|交换机|(?:sw|\b(?:ib)?(?:tor|core|aggr?|lf|sp|border|exit))(?![a-z]))|)"
      R"(host|server|node|gpu|dgx|hgx|srv|compute|worker|storage|服务器|主机))");
  if (has_form(text, management)) return Role::management;
  std::string plain = lower_case(text.substr(0, 255));
  std::ranges::replace(plain, '_', '-');
  std::smatch parts;
  if (!std::regex_search(plain, parts, last_word)) return Role::unknown;
  return parts[1].matched ? Role::network_switch : Role::host;
}

void find_roles(Source& source, ScenarioBuilder& builder, std::vector<Cabling::Device>& devices,
                std::vector<Cabling::Link>& links) {
  RoleFinder finder(devices, links);
  finder.read_names();
  if (const std::size_t dropped = finder.drop_management_network(); dropped > 0) {
    builder.warn(source.mark(), fmt::format("left out the management network's {}", counted(dropped, "cable")));
  }
  finder.read_wiring();
  if (const std::set<std::string> ports = finder.drop_slow_networks(); !ports.empty()) {
    builder.warn(
        source.mark(),
        fmt::format("left out the hosts' {}, as another network: it has at most half the speed of their fastest NIC",
                    join({ports.begin(), ports.end()}, ", ")));
  }
  for (const Cabling::Link& link : links) {
    for (const Cabling::End& end : link.ends) {
      const Cabling::Device& device = devices[end.device];
      if (!finder.is_in_doubt(link, end)) continue;
      source.abandon(device.word, "",
                     fmt::format("{} could be a host or a switch; say which in the columns `role` and `peer_role`, or "
                                 "in DOT with [function=\"host\"] or [function=\"switch\"]",
                                 cite(device.name)));
    }
  }
}

}  // namespace fabricsim::importing
