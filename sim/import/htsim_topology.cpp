// htsim's .topo file (ultraethernet/uet-htsim): a regular tree of two or three tiers.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "import/readers.hpp"
#include "import/wiring.hpp"
#include "scenario/reader.hpp"

namespace fabricsim::importing {
namespace {

class HtsimTopology {
 public:
  HtsimTopology(Source& source, ImportState& state) : source_(source), state_(state) {}

  void read() {
    for (Words words; !(words = with_units_attached(source_.next_words(":="))).empty();) {
      if (source_.has_fields(words, "key value")) read_pair(words[0], words[1]);
    }
    const auto nodes = count(header_, "Nodes", 2, most_nodes);
    const auto tiers = count(header_, "Tiers", 2, 3);
    const auto pod = count(header_, "Podsize", 1, most_nodes);
    for (std::int64_t tier = 0; tier < tiers.value_or(0); ++tier) read_tier(tier, tier + 1 == *tiers);
    if (tiers == 2 && !blocks_[2].title.text.empty()) {
      source_.error(blocks_[2].title, "Tier", "with 2 tiers, remove this one");
    }
    source_.abandon_if_wrong();
    add_topology(*nodes, *pod);
    add_switch_latencies();
    use_htsim_transport(source_, state_.builder);
  }

 private:
  /// The header, or what follows a `Tier` line.
  struct Block {
    Word title;
    std::map<std::string, Word> values;
  };

  struct Tier {
    Rate rate;
    Time delay;
    Time latency;
    std::int64_t down;
    std::int64_t up;
    std::int64_t bundle;
    std::optional<std::int64_t> oversubscription;
  };

  void read_pair(const Word& key, const Word& value) {
    static const std::vector<std::string> header_keys{"Nodes", "Tiers", "Podsize", "Tier"};
    static const std::vector<std::string> tier_keys{"Tier",
                                                    "Downlink_speed_Gbps",
                                                    "Radix_Down",
                                                    "Radix_Up",
                                                    "Downlink_Latency_ns",
                                                    "Switch_Latency_ns",
                                                    "Oversubscribed",
                                                    "Bundle",
                                                    "Queue_Up",
                                                    "Queue_Down"};
    const std::vector<std::string>& known = current_ == &header_ ? header_keys : tier_keys;
    const std::optional<std::string> name = match_word(key.text, known);
    if (!name) {
      source_.error(key, "", fmt::format("unknown key {} here; {}", cite(key.text), suggest(key.text, known)));
    } else if (name == "Tier") {
      const auto tier = source_.count(value, "Tier", 0, 2);
      if (!tier) throw Source::Abandoned();
      current_ = &blocks_.at(*tier);
      current_->title = key;
    } else if (!current_->values.emplace(*name, value).second) {
      source_.error(key, *name, "duplicate key; give it once");
    }
  }

  const Word* require(const Block& block, const std::string& key) {
    if (block.values.contains(key)) return &block.values.at(key);
    source_.error(block.title, key,
                  fmt::format("this key is missing from the {}; add it", &block == &header_ ? "header" : "tier"));
    return nullptr;
  }

  std::optional<std::int64_t> count(const Block& block, const std::string& key, std::int64_t least, std::int64_t most) {
    const Word* const word = require(block, key);
    return word == nullptr ? std::nullopt : source_.count(*word, key, least, most);
  }

  /// A bad value leaves a placeholder, and an error that stops the import.
  void read_tier(std::int64_t number, bool is_top) {
    const Block& block = blocks_.at(number);
    if (block.title.text.empty()) {
      source_.error(header_.values.at("Tiers"), "Tiers", fmt::format("there is no `Tier {}`; add it", number));
      return;
    }
    const auto has = [&](const char* key) { return block.values.contains(key); };
    const auto time = [&](const char* key) {
      const Word* const word = require(block, key);
      return word == nullptr ? Time{} : source_.time(*word, key, 1s, "ns").value_or(Time{});
    };
    Tier tier{};
    if (const Word* const word = require(block, "Downlink_speed_Gbps")) {
      tier.rate = source_.rate(*word, "Downlink_speed_Gbps", "Gbps").value_or(Rate{});
    }
    tier.delay = time("Downlink_Latency_ns");
    if (has("Switch_Latency_ns")) tier.latency = time("Switch_Latency_ns");
    tier.down = count(block, "Radix_Down", 1, most_switch_ports).value_or(1);
    if (!is_top) tier.up = count(block, "Radix_Up", 1, most_switch_ports).value_or(1);
    tier.bundle = has("Bundle") ? count(block, "Bundle", 1, number == 0 ? 1 : 1024).value_or(1) : 1;
    if (has("Oversubscribed")) tier.oversubscription = count(block, "Oversubscribed", 1, most_switch_ports);
    if (is_top && has("Radix_Up")) {
      state_.builder.warn(source_.mark(block.values.at("Radix_Up")),
                          "the top tier has no uplinks, so its Radix_Up is left out");
    }
    for (const char* key : {"Queue_Up", "Queue_Down"}) {
      if (!has(key) || !source_.size(block.values.at(key), key, 1)) continue;
      state_.builder.warn(source_.mark(block.values.at(key)),
                          "queue sizes are left out, as htsim's programs override them; see switch.queue_limit");
    }
    tiers_.push_back(tier);
  }

  std::int64_t divide(std::int64_t whole, std::int64_t part, const Block& block, const char* key, const char* by) {
    if (whole % part != 0) {
      source_.abandon(block.values.at(key), key, fmt::format("{} must be a multiple of {}, {}", whole, by, part));
    }
    return whole / part;
  }

  void check_ports(std::size_t tier, std::int64_t below, const char* noun) {
    const Tier& lower = tiers_[tier - 1];
    const Tier& own = tiers_[tier];
    if (own.down != below * own.bundle) {
      source_.abandon(blocks_.at(tier).values.at("Radix_Down"), "Radix_Down",
                      fmt::format("this must be {}, for {} in bundles of {}", below * own.bundle, counted(below, noun),
                                  own.bundle));
    }
    const double ratio = lower.rate * static_cast<double>(lower.down) / (own.rate * static_cast<double>(lower.up));
    if (lower.oversubscription && std::abs(ratio - static_cast<double>(*lower.oversubscription)) > 1e-6) {
      state_.builder.warn(source_.mark(blocks_.at(tier - 1).values.at("Oversubscribed")),
                          fmt::format("tier {}'s radixes and speeds make it {:g}:1, so its Oversubscribed is left out",
                                      tier - 1, ratio));
    }
  }

  std::string link_keys() const {
    std::string keys;
    for (std::size_t index = 0; index < tiers_.size(); ++index) {
      const Tier& tier = tiers_[index];
      keys += link_key(index, tier.rate, tier.delay, tier.bundle);
    }
    return keys;
  }

  void add_topology(std::int64_t nodes, std::int64_t pod) {
    const std::int64_t pods = divide(nodes, pod, header_, "Nodes", "Podsize");
    if (tiers_.size() == 2 && pods != 1) {
      source_.abandon(header_.values.at("Podsize"), "Podsize",
                      fmt::format("2 tiers make one pod, so this must be {}", nodes));
    }
    const std::int64_t per_leaf = tiers_[0].down;
    const std::int64_t leaves = divide(pod, per_leaf, header_, "Podsize", "tier 0's Radix_Down");
    const std::int64_t spines = divide(tiers_[0].up, tiers_[1].bundle, blocks_[0], "Radix_Up", "tier 1's Bundle");
    check_ports(1, leaves, "ToR");
    TreeShape tree{pods * spines, spines, 0, 1};
    std::string keys = fmt::format("leaf-spine, leaves: {}, spines: {}, hosts_per_leaf: {}", leaves, spines, per_leaf);
    if (tiers_.size() == 3) {
      tree.core_bundle = tiers_[2].bundle;
      tree.cores_per_spine = divide(tiers_[1].up, tree.core_bundle, blocks_[1], "Radix_Up", "tier 2's Bundle");
      check_ports(2, pods, "pod");
      const bool is_fat_tree =
          pods == 2 * per_leaf && leaves == per_leaf && spines == per_leaf && tree.cores_per_spine == per_leaf;
      keys = is_fat_tree
                 ? fmt::format("fat-tree, k: {}", pods)
                 : fmt::format("clos, pods: {}, leaves_per_pod: {}, spines_per_pod: {}, cores: {}, hosts_per_leaf: {}",
                               pods, leaves, spines, spines * tree.cores_per_spine, per_leaf);
    }
    const Mark mark = source_.mark(header_.values.at("Nodes"));
    state_.builder.add("topology", from_yaml(mark, "{kind: " + keys + link_keys() + "}"),
                       "Hosts, ToRs (leaves) and aggregation switches (spines) keep htsim's numbers.");
    state_.fabric = {.mark = source_.mark(), .hosts = nodes, .nics_per_host = 1, .rate = tiers_[0].rate, .tree = tree};
  }

  void add_switch_latencies() const {
    std::vector<std::string> exceptions;
    for (std::size_t tier = 1; tier < tiers_.size(); ++tier) {
      if (tiers_[tier].latency == tiers_[0].latency) continue;
      exceptions.push_back(
          fmt::format("{}*: {{latency: {}}}", tier == 1 ? "spine" : "core", show(tiers_[tier].latency)));
    }
    state_.builder.add(
        "switch",
        from_yaml(source_.mark(), fmt::format("{{latency: {}{}}}", show(tiers_[0].latency),
                                              exceptions.empty() ? "" : ", at: {" + join(exceptions, ", ") + "}")));
  }

  Source& source_;
  ImportState& state_;
  Block header_{{"", 1, 1}, {}};
  std::array<Block, 3> blocks_;
  Block* current_ = &header_;
  std::vector<Tier> tiers_;
};

}  // namespace

void use_htsim_transport(const Source& source, ScenarioBuilder& builder) {
  if (builder.has("transport")) return;
  builder.add("transport", from_yaml(source.mark(), "{kind: uet, overhead: 64B, ack_size: 64B}"),
              "These files name no protocol. This is htsim_uec's; for htsim_roce, write {kind: rocev2, cc: none}.");
}

void read_htsim_topology(Source& source, ImportState& state) { HtsimTopology(source, state).read(); }

}  // namespace fabricsim::importing
