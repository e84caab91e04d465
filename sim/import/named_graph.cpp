#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/most_common.hpp"
#include "core/text.hpp"
#include "import/cabling.hpp"
#include "import/host_layout.hpp"
#include "import/wiring.hpp"

namespace fabricsim::importing {
namespace {

using Names = std::vector<std::string>;

/// About 100 m of fibre; assumed.
constexpr Time usual_delay = 500ns;
constexpr Rate usual_rate = gbps(400);

/// Without the signs that places and dotted keys use.
std::string as_place(const std::string& name) {
  std::string place;
  for (const char letter : printable(in_plain_signs(name))) {
    const bool is_kept = std::strchr(" -.*?[]/<>,:;={}", letter) == nullptr;
    if (is_kept || !place.ends_with('-')) place += is_kept ? letter : '-';
  }
  if (place.ends_with('-')) place.pop_back();
  return place.empty() ? "unnamed" : place;
}

/// Gives out names that differ, whatever their letter case.
class Namer {
 public:
  /// A host's domain is left out.
  std::string name(const std::string& wanted, bool is_host) {
    const std::string label = split(wanted, ".").front();
    std::string place = as_place(is_host && !is_digits(label) ? label : wanted);
    if (!is_host && lower_case(place).starts_with("host")) place.insert(0, "switch-");
    if (const int copies = ++taken_[lower_case(place)]; copies > 1) place += fmt::format("_{}", copies);
    if (place != wanted) changes_.push_back(fmt::format("{} is {}", wanted, place));
    return place;
  }
  const Names& changes() const { return changes_; }

 private:
  std::map<std::string, int> taken_;
  Names changes_;
};

std::string first_few(const Names& names) {
  constexpr std::size_t most = 4;
  if (names.size() <= most) return join(names, ", ");
  return fmt::format("{} and {} more", join({names.begin(), names.begin() + most}, ", "), names.size() - most);
}

/// Numbers the NICs and switches, and writes the `graph`.
class GraphWriter {
 public:
  GraphWriter(Source& source, ImportState& state, const std::vector<Cabling::Device>& devices,
              std::vector<Cabling::Link>& links)
      : source_(source), state_(state), devices_(devices), links_(links) {}

  void write() {
    const HostLayout layout(list_hosts());
    const auto width = static_cast<std::uint32_t>(layout.width());
    ImportedFabric fabric{source_.mark(), std::ssize(layout.hosts()), width, {}};
    for (const HostLayout::Host& host : layout.hosts()) fabric.names.push_back(number_nics(host));
    const Names switches = number_switches();
    const std::vector<Cable> cables = list_cables();
    Topology topology(fabric.names.size(), width, switches, cables);
    topology.name_hosts(fabric.names);
    fabric.rate = topology.capacity(0);
    fabric.neighbours = neighbours_if_divided(topology);
    state_.builder.add("topology", as_graph(source_.mark(), topology, cables).settings,
                       fmt::format("{} with up to {} each, {} switches and {}. A cable of unknown length takes {}.",
                                   counted(fabric.hosts, "host"), counted(width, "NIC"), switches.size(),
                                   counted(cables.size(), "cable"), show(usual_delay)));
    const auto lacks_nic = [](const HostLayout::Host& host) { return std::ranges::count(host.nics, "") > 0; };
    fabric.partial_hosts = std::ranges::count_if(layout.hosts(), lacks_nic);
    warn_of_changes(layout, fabric.partial_hosts);
    state_.fabric = std::move(fabric);
  }

 private:
  bool is_host(std::size_t device) const { return devices_[device].role == Cabling::Role::host; }
  void warn(const std::string& text) const { state_.builder.warn(source_.mark(), text, "topology"); }

  std::vector<HostLayout::Host> list_hosts() {
    std::map<std::size_t, std::set<std::string>> nics;
    for (Cabling::Link& link : links_) {
      for (Cabling::End& end : link.ends) {
        if (!is_host(end.device)) continue;
        if (end.nic.empty()) end.nic = end.port.empty() ? fmt::format("nic{}", nics[end.device].size()) : end.port;
        nics[end.device].insert(end.nic);
        if (nics[end.device].size() <= 64) continue;
        source_.abandon(link.word, "",
                        fmt::format("the host {} has over 64 NICs, the limit", cite(devices_[end.device].name)));
      }
    }
    if (nics.size() < 2) source_.abandon({"", 1, 1}, "", "fewer than 2 hosts have a cable; list the hosts' cables too");
    std::vector<HostLayout::Host> hosts;
    hosts.reserve(nics.size());
    for (const auto& [device, own] : nics) hosts.push_back({device, devices_[device].name, {own.begin(), own.end()}});
    return hosts;
  }

  HostName number_nics(const HostLayout::Host& host) {
    HostName name{namer_.name(host.name, true)};
    Namer of_nics;
    bool has_own_names = false;
    for (const std::string& nic : host.nics) {
      const std::string usual = fmt::format("nic{}", name.nics.size());
      const bool is_named = !nic.empty() && !nic.starts_with("nic");
      name.nics.push_back(of_nics.name(is_named ? nic : usual, false));
      has_own_names = has_own_names || is_named;
      nodes_[{host.device, nic}] = next_node_++;
    }
    if (!has_own_names) name.nics.clear();
    return name;
  }

  Names number_switches() {
    std::set<std::size_t> linked;
    for (const Cabling::Link& link : links_) linked.insert({link.ends[0].device, link.ends[1].device});
    std::vector<std::size_t> order;
    std::ranges::copy_if(linked, std::back_inserter(order), [&](std::size_t device) { return !is_host(device); });
    std::ranges::stable_sort(order, in_natural_order, [&](std::size_t device) { return devices_[device].name; });
    Names names;
    for (const std::size_t device : order) {
      names.push_back(namer_.name(devices_[device].name, false));
      nodes_[{device, ""}] = next_node_++;
    }
    return names;
  }

  std::vector<Cable> list_cables() const {
    std::map<Rate, std::size_t> rates{{usual_rate, 0}};
    for (const Cabling::Link& link : links_) rates[link.rate.value_or(usual_rate)] += link.rate ? 1 : 0;
    const Rate commonest = most_common(rates);
    if (const auto unknown = std::ranges::count_if(links_, [](const auto& link) { return !link.rate; }); unknown > 0) {
      warn(fmt::format("it gives no rate for {}, so {} stands in; `topology.link.rate` changes that",
                       counted(unknown, "cable"), show(commonest)));
    }
    const auto node = [&](const Cabling::End& end) {
      return nodes_.at({end.device, is_host(end.device) ? end.nic : ""});
    };
    std::vector<Cable> cables;
    cables.reserve(links_.size());
    for (const auto& [ends, rate, delay, word] : links_) {
      const auto [a, b] = std::minmax({node(ends[0]), node(ends[1])});
      cables.push_back({a, b, rate.value_or(commonest), delay.value_or(usual_delay)});
    }
    std::ranges::stable_sort(cables, {}, [](const Cable& cable) { return std::pair(cable.a, cable.b); });
    return cables;
  }

  void warn_of_changes(const HostLayout& layout, std::int64_t partial) const {
    if (partial > 0) {
      warn(fmt::format(
          "a cable is missing at {}; they come last, so a job with `hosts: {}` takes only those with all {} NICs",
          counted(partial, "host"), std::ssize(layout.hosts()) - partial, layout.width()));
    }
    if (!layout.spare_nics().empty()) {
      warn(fmt::format("most hosts have {}, so any more are hosts of their own: {}", counted(layout.width(), "NIC"),
                       first_few(layout.spare_nics())));
    }
    if (!namer_.changes().empty()) warn("to serve as places, names are changed: " + first_few(namer_.changes()));
  }

  Source& source_;
  ImportState& state_;
  const std::vector<Cabling::Device>& devices_;
  std::vector<Cabling::Link>& links_;
  Namer namer_;
  std::map<std::pair<std::size_t, std::string>, NodeId> nodes_;  ///< By device and NIC.
  NodeId next_node_ = 0;
};

}  // namespace

void add_named_graph(Source& source, ImportState& state, const std::vector<Cabling::Device>& devices,
                     std::vector<Cabling::Link>& links) {
  GraphWriter(source, state, devices, links).write();
}

}  // namespace fabricsim::importing
