// Each kind's keys are guessed from a few counts. The guess is then built, and kept only if it has the same cables.

#include "import/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/most_common.hpp"
#include "scenario/reader.hpp"
#include "topology/shape.hpp"

namespace fabricsim::importing {
namespace {

using Ends = std::pair<NodeId, NodeId>;
using Speed = std::pair<Rate, Time>;

Ends ends_of(NodeId a, NodeId b) { return {std::min(a, b), std::max(a, b)}; }

/// A topology's nodes by their distance from the NICs, in an order that follows from the wiring and not their names.
class Tiers {
 public:
  explicit Tiers(const Topology& topology) : topology_(topology), rank_(topology.nodes(), unranked) {
    std::vector<NodeId> tier(topology.nics());
    std::iota(tier.begin(), tier.end(), 0);
    while (!tier.empty()) {
      first_rank_.push_back(static_cast<NodeId>(order_.size()));
      for (const NodeId node : tier) {
        rank_[node] = static_cast<NodeId>(order_.size());
        order_.push_back(node);
      }
      tier = above(tier);
    }
    first_rank_.push_back(static_cast<NodeId>(order_.size()));
  }

  bool has_every_node() const { return order_.size() == topology_.nodes(); }
  /// The NICs are tier 0.
  std::size_t top() const { return first_rank_.size() - 2; }
  std::size_t size(std::size_t tier) const { return tier > top() ? 0 : first_rank_[tier + 1] - first_rank_[tier]; }
  NodeId rank(NodeId node) const { return rank_[node]; }
  NodeId node_at(NodeId rank) const { return order_[rank]; }

  /// How many nodes of the tier `to` the first node of `from` is joined to, and by how many cables each.
  std::pair<std::size_t, std::size_t> fan(std::size_t from, std::size_t to) const {
    std::set<NodeId> peers;
    std::size_t cables = 0;
    for (const PortId id : topology_.ports_of(order_[first_rank_[from]])) {
      if (!is_in(topology_.port(id).peer, to)) continue;
      peers.insert(topology_.port(id).peer);
      ++cables;
    }
    return {peers.size(), peers.empty() ? 1 : cables / peers.size()};
  }

  bool is_in(NodeId node, std::size_t tier) const {
    return tier <= top() && rank_[node] >= first_rank_[tier] && rank_[node] < first_rank_[tier + 1];
  }

  /// Every port, by the ranks of its ends.
  std::vector<Ends> ports() const {
    std::vector<Ends> all;
    for (const Port& port : topology_.ports()) all.emplace_back(rank_[port.node], rank_[port.peer]);
    std::ranges::sort(all);
    return all;
  }

 private:
  static constexpr NodeId unranked = ~NodeId{};

  /// Switches with the same nodes below them, such as a pod's spines, are ordered by the first switch above them.
  std::vector<NodeId> above(const std::vector<NodeId>& tier) const {
    std::map<NodeId, std::vector<NodeId>> served;
    for (const NodeId node : tier) {
      for (const PortId id : topology_.ports_of(node)) {
        if (rank_[topology_.port(id).peer] == unranked) served[topology_.port(id).peer].push_back(rank_[node]);
      }
    }
    std::vector<std::tuple<std::vector<NodeId>, NodeId, NodeId>> keyed;
    for (auto& [node, below] : served) {
      NodeId first_above = unranked;
      for (const PortId id : topology_.ports_of(node)) {
        if (rank_[topology_.port(id).peer] == unranked) first_above = std::min(first_above, topology_.port(id).peer);
      }
      keyed.emplace_back(std::move(below), first_above, node);
    }
    std::ranges::sort(keyed);
    const auto nodes = std::views::elements<2>(keyed);
    return {nodes.begin(), nodes.end()};
  }

  const Topology& topology_;
  std::vector<NodeId> rank_;
  std::vector<NodeId> order_;
  std::vector<NodeId> first_rank_;
};

class KindFinder {
 public:
  KindFinder(Mark mark, const Topology& topology, const std::vector<Cable>& cables)
      : mark_(std::move(mark)), topology_(topology), cables_(cables), tiers_(topology) {}

  NamedWiring find() const {
    constexpr std::size_t most_tiers = 3;
    if (!tiers_.has_every_node() || tiers_.top() == 0 || tiers_.top() > most_tiers) return as_graph();
    for (const std::string& guess : guesses()) {
      if (auto wiring = confirm(guess)) return std::move(*wiring);
    }
    return as_graph();
  }

  NamedWiring as_graph() const {
    const auto serves_nic = [&](const Cable& cable) { return topology_.is_nic(std::min(cable.a, cable.b)); };
    const Speed link = usual_speed(serves_nic);
    const Speed uplink = usual_speed(std::not_fn(serves_nic));
    Entry settings = from_yaml(
        mark_, fmt::format("{{kind: graph, hosts: {}{}{}}}", topology_.hosts(), link_key(0, link.first, link.second, 1),
                           link_key(1, uplink.first, uplink.second, 1)));
    if (uplink == link || std::ranges::all_of(cables_, serves_nic)) settings.take("uplink");
    if (!topology_.host_names().empty()) {
      settings.put(text_entry(mark_, std::to_string(topology_.nics_per_host()), "nics"));
      settings.put(list_host_names());
    }

    std::vector<Entry> switches;
    for (NodeId node = topology_.nics(); node < topology_.nodes(); ++node) {
      switches.push_back(text_entry(mark_, topology_.name(node)));
    }
    if (!switches.empty()) settings.put(list_entry(mark_, std::move(switches), "switches"));
    std::vector<Entry> links;
    for (const Cable& cable : cables_) {
      const Speed speed{cable.rate, cable.delay};
      Entry& edge = links.emplace_back(text_entry(mark_, topology_.name(cable.a) + "--" + topology_.name(cable.b)));
      if (speed == (serves_nic(cable) ? link : uplink)) continue;
      edge = edge.under("between");
      std::ranges::move(speed_keys(speed), std::back_inserter(edge.children));
    }
    settings.put(list_entry(mark_, std::move(links), "links"));
    return with_names(std::move(settings), [&](NodeId node) { return topology_.name(node); });
  }

 private:
  Entry list_host_names() const {
    Entry names = list_entry(mark_, {}, "names");
    for (const auto& [host, nics] : topology_.host_names()) {
      Entry& name = names.children.emplace_back(text_entry(mark_, host));
      if (nics.empty()) continue;
      name = name.under("host");
      name.put(list_entry(mark_, {}, "nics"));
      for (const std::string& nic : nics) name.children.back().children.push_back(text_entry(mark_, nic));
    }
    return names;
  }

  /// The most common rate and delay among the chosen cables, or else the first cable's.
  template <class Choice>
  Speed usual_speed(const Choice& is_chosen) const {
    std::map<Speed, std::size_t> counts;
    for (const Cable& cable : cables_) {
      if (is_chosen(cable)) ++counts[{cable.rate, cable.delay}];
    }
    if (counts.empty()) return {cables_.front().rate, cables_.front().delay};
    return most_common(counts);
  }

  Speed speed_above(std::size_t tier) const {
    return usual_speed([&](const Cable& cable) {
      return tiers_.is_in(tiers_.node_at(std::min(tiers_.rank(cable.a), tiers_.rank(cable.b))), tier);
    });
  }

  std::string link_keys() const {
    std::string keys;
    for (std::size_t tier = 0; tier < tiers_.top(); ++tier) {
      const auto [rate, delay] = speed_above(tier);
      keys += link_key(tier, rate, delay, tiers_.fan(tier, tier + 1).second);
    }
    return keys;
  }

  /// The simplest first.
  std::vector<std::string> guesses() const {
    const std::size_t hosts = topology_.hosts();
    const std::size_t leaves = tiers_.size(1);
    const std::size_t spines = tiers_.size(2);
    const std::size_t under_leaf = tiers_.fan(1, 0).first;
    const std::size_t hosts_per_leaf = under_leaf / topology_.nics_per_host();
    if (tiers_.top() == 3) return three_tier_guesses(hosts_per_leaf);

    std::vector<std::string> all{
        fmt::format("kind: single-switch, hosts: {}", hosts),
        fmt::format("kind: leaf-spine, leaves: {}, spines: {}, hosts_per_leaf: {}", leaves, spines, hosts_per_leaf)};
    if (const std::size_t planes = tiers_.fan(0, 1).first; planes > 1) {
      all.push_back(fmt::format("kind: multi-plane, planes: {}, leaves: {}, spines: {}, hosts_per_leaf: {}", planes,
                                leaves / planes, spines / planes, hosts_per_leaf));
    }
    std::string rail = fmt::format("kind: rail, hosts: {}, spines: {}", hosts, spines);
    if (spines > 0) {
      const Rate down = speed_above(0).first * static_cast<double>(under_leaf * tiers_.fan(0, 1).second);
      const Rate up = speed_above(1).first * static_cast<double>(spines * tiers_.fan(1, 2).second);
      if (down != up) rail += fmt::format(", oversubscription: {:.12g}", down / up);
    }
    all.push_back(fmt::format("{}, hosts_per_leaf: {}", rail, under_leaf));
    all.push_back(fmt::format("{}, hosts_per_leaf: {}, wiring: tor", rail, hosts_per_leaf));
    return all;
  }

  std::vector<std::string> three_tier_guesses(std::size_t hosts_per_leaf) const {
    const std::size_t leaves_per_pod = tiers_.fan(2, 1).first;
    const std::size_t pods = tiers_.size(1) / leaves_per_pod;
    const std::string clos =
        fmt::format("kind: clos, pods: {}, leaves_per_pod: {}, spines_per_pod: {}, cores: {}, hosts_per_leaf: {}", pods,
                    leaves_per_pod, tiers_.fan(1, 2).first, tiers_.size(3), hosts_per_leaf);
    if (pods * pods * pods / 4 != topology_.hosts()) return {clos, clos + ", core_wiring: full"};
    return {fmt::format("kind: fat-tree, k: {}", pods), clos, clos + ", core_wiring: full"};
  }

  std::optional<Topology> build(const Entry& settings) const {
    try {
      std::shared_ptr<Shape> shape;
      read_settings(settings.under("topology"), {setting::kinded("topology", shape, shapes(), "")});
      return shape->build(std::nullopt, static_cast<int>(topology_.nics_per_host()));
    } catch (const std::runtime_error& /*refusal*/) {
      return std::nullopt;
    }
  }

  std::optional<NamedWiring> confirm(const std::string& guess) const {
    constexpr std::size_t most_exceptions = 1000;
    const Entry settings = from_yaml(mark_, "{" + guess + link_keys() + "}");
    const std::optional<Topology> built = build(settings);
    if (!built || built->nics() != topology_.nics() || built->nodes() != topology_.nodes()) return std::nullopt;
    const Tiers built_tiers(*built);
    if (built_tiers.ports() != tiers_.ports()) return std::nullopt;

    NamedWiring wiring =
        with_names(settings, [&](NodeId node) { return built->name(built_tiers.node_at(tiers_.rank(node))); });
    std::map<Ends, Speed> built_speeds;
    for (const Port& port : built->ports()) {
      built_speeds[ends_of(built_tiers.rank(port.node), built_tiers.rank(port.peer))] = {port.rate, port.delay};
    }
    std::vector<Entry> exceptions;
    for (std::size_t index = 0; index < cables_.size(); ++index) {
      const Cable& cable = cables_[index];
      const Speed speed{cable.rate, cable.delay};
      if (built_speeds.at(ends_of(tiers_.rank(cable.a), tiers_.rank(cable.b))) == speed) continue;
      if (exceptions.size() == most_exceptions) return std::nullopt;
      exceptions.push_back(map_entry(mark_, speed_keys(speed), wiring.cables[index]));
    }
    if (!exceptions.empty()) wiring.settings.put(map_entry(mark_, std::move(exceptions), "at"));
    return wiring;
  }

  std::vector<Entry> speed_keys(const Speed& speed) const {
    return {text_entry(mark_, show(speed.first), "rate"), text_entry(mark_, show(speed.second), "delay")};
  }

  template <class Namer>
  NamedWiring with_names(Entry settings, const Namer& name_of_node) const {
    NamedWiring wiring{std::move(settings), {}, {}};
    for (NodeId node = 0; node < topology_.nodes(); ++node) wiring.names.push_back(name_of_node(node));
    std::map<Ends, std::size_t> parallel;
    for (const Cable& cable : cables_) ++parallel[ends_of(cable.a, cable.b)];
    std::map<Ends, std::size_t> seen;
    for (const Cable& cable : cables_) {
      const Ends ends = ends_of(cable.a, cable.b);
      wiring.cables.push_back(wiring.names[ends.first] + "--" + wiring.names[ends.second] +
                              (parallel[ends] > 1 ? fmt::format("/{}", seen[ends]++) : ""));
    }
    return wiring;
  }

  Mark mark_;
  const Topology& topology_;
  const std::vector<Cable>& cables_;
  Tiers tiers_;
};

}  // namespace

std::string link_key(std::size_t tier, Rate rate, Time delay, std::size_t bundle) {
  return fmt::format(", {}: {{rate: {}, delay: {}{}}}", std::array{"link", "uplink", "core_link"}.at(tier), show(rate),
                     show(delay), bundle == 1 ? "" : fmt::format(", count: {}", bundle));
}

NamedWiring name_wiring(const Mark& mark, std::uint32_t hosts, std::uint32_t nics_per_host,
                        const std::vector<std::string>& switches, const std::vector<Cable>& cables) {
  const Topology topology(hosts, nics_per_host, switches, cables);
  NamedWiring wiring = KindFinder(mark, topology, cables).find();
  wiring.neighbours = neighbours_if_divided(topology);
  return wiring;
}

NamedWiring as_graph(const Mark& mark, const Topology& topology, const std::vector<Cable>& cables) {
  return KindFinder(mark, topology, cables).as_graph();
}

}  // namespace fabricsim::importing
