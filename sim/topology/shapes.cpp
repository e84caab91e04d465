// The kinds of topology.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "topology/places.hpp"
#include "topology/shape.hpp"

namespace fabricsim {
namespace {

Setting how_many(const char* name, std::uint32_t& field, const char* meaning, int least = 1) {
  return setting::count(name, field, meaning).within(least, std::int64_t{most_nodes}).required();
}

Setting declare_uplink(LinkSettings& uplink) {
  return setting::group("uplink", "The links from leaves to spines.", [&uplink] { return uplink.declare(); });
}

/// Joins each of `lower` switches, from `first_lower` on, to each of `upper` switches.
void mesh(Wiring& wiring, NodeId first_lower, std::uint32_t lower, NodeId first_upper, std::uint32_t upper,
          const LinkSettings& link) {
  wiring.check_room_for(std::int64_t{lower} * upper * link.count);
  for (NodeId a = first_lower; a < first_lower + lower; ++a) {
    for (NodeId b = first_upper; b < first_upper + upper; ++b) wiring.connect(a, b, link);
  }
}

class SingleSwitch : public Shape {
  Settings declare_own() override { return {how_many("hosts", hosts_, "Hosts on the switch.")}; }

  Wiring wire(std::uint32_t nics_per_host) override {
    Wiring wiring(hosts_, nics_per_host);
    const NodeId only = wiring.add_switches("switch", 1);
    for (HostId host = 0; host < hosts_; ++host) wiring.connect_host(host, only, link_);
    return wiring;
  }

  std::uint32_t hosts_ = 0;
};

class LeafSpine : public Shape {
 protected:
  Settings declare_own() override {
    return {
        how_many("leaves", leaves_, "Leaf switches."),
        how_many("spines", spines_, "Spine switches, each joined to every leaf.", 0),
        how_many("hosts_per_leaf", hosts_per_leaf_, "Hosts under each leaf."),
        declare_uplink(uplink_),
    };
  }

  Wiring wire(std::uint32_t nics_per_host) override { return wire_planes(nics_per_host, {""}); }

  Wiring wire_planes(std::uint32_t nics_per_host, const std::vector<std::string>& prefixes) {
    uplink_ = uplink_.over(link_);
    Wiring wiring(std::int64_t{leaves_} * hosts_per_leaf_, nics_per_host);
    for (const std::string& prefix : prefixes) {
      const NodeId leaf = wiring.add_switches(prefix + "leaf", leaves_);
      const NodeId spine = wiring.add_switches(prefix + "spine", spines_);
      for (HostId host = 0; host < wiring.hosts(); ++host) {
        wiring.connect_host(host, leaf + host / hosts_per_leaf_, link_);
      }
      mesh(wiring, leaf, leaves_, spine, spines_, uplink_);
    }
    return wiring;
  }

 private:
  std::uint32_t leaves_ = 0;
  std::uint32_t spines_ = 0;
  std::uint32_t hosts_per_leaf_ = 0;
  LinkSettings uplink_;
};

class MultiPlane : public LeafSpine {
  Settings declare_own() override {
    return Settings{setting::count("planes", planes_, "Separate leaf-spine fabrics; every NIC has a port in each.")
                        .within(1, std::int64_t{most_nic_ports})
                        .required()} +
           LeafSpine::declare_own();
  }

  Wiring wire(std::uint32_t nics_per_host) override {
    std::vector<std::string> prefixes;
    prefixes.reserve(planes_);
    for (std::uint32_t plane = 0; plane < planes_; ++plane) prefixes.push_back(fmt::format("plane{}.", plane));
    return wire_planes(nics_per_host, prefixes);
  }

  std::uint32_t planes_ = 0;
};

class Clos : public Shape {
 protected:
  enum class CoreWiring : std::uint8_t { striped, full };

  Settings declare_own() override {
    return Settings{
               how_many("pods", pods_, "Pods, each a leaf-spine fabric."),
               how_many("leaves_per_pod", leaves_per_pod_, "Leaf switches in a pod."),
               how_many("spines_per_pod", spines_per_pod_, "Spine switches in a pod."),
               how_many("cores", cores_, "Core switches that join the pods.", 0),
               how_many("hosts_per_leaf", hosts_per_leaf_, "Hosts under each leaf."),
               setting::word("core_wiring", core_wiring_, {"striped", "full"},
                             "Whether a core joins one spine of each pod, or every spine.")
                   .otherwise("striped if the cores divide evenly among a pod's spines"),
           } +
           declare_upper_links();
  }

  Settings declare_upper_links() {
    return {declare_uplink(uplink_),
            setting::group("core_link", "The links from spines to cores.", [this] { return core_link_.declare(); })};
  }

  Wiring wire(std::uint32_t nics_per_host) override {
    uplink_ = uplink_.over(link_);
    core_link_ = core_link_.over(uplink_);
    const bool divides = cores_ % spines_per_pod_ == 0;
    core_wiring_ = core_wiring_.value_or(divides ? CoreWiring::striped : CoreWiring::full);
    const bool striped = core_wiring_ == CoreWiring::striped;
    if (striped && !divides) {
      throw InputError("cores", fmt::format("{} cores cannot be striped over {} spines a pod; use a multiple of {}, or "
                                            "core_wiring: full",
                                            cores_, spines_per_pod_, spines_per_pod_));
    }

    Wiring wiring(std::int64_t{pods_} * leaves_per_pod_ * hosts_per_leaf_, nics_per_host);
    const NodeId leaf = wiring.add_switches("leaf", std::int64_t{pods_} * leaves_per_pod_);
    const NodeId spine = wiring.add_switches("spine", std::int64_t{pods_} * spines_per_pod_);
    const NodeId core = wiring.add_switches("core", cores_);
    for (HostId host = 0; host < wiring.hosts(); ++host) {
      wiring.connect_host(host, leaf + host / hosts_per_leaf_, link_);
    }
    for (std::uint32_t pod = 0; pod < pods_; ++pod) {
      mesh(wiring, leaf + pod * leaves_per_pod_, leaves_per_pod_, spine + pod * spines_per_pod_, spines_per_pod_,
           uplink_);
    }
    const std::uint32_t stripe = striped ? cores_ / spines_per_pod_ : cores_;
    for (std::uint32_t index = 0; index < pods_ * spines_per_pod_; ++index) {
      mesh(wiring, spine + index, 1, core + (striped ? index % spines_per_pod_ * stripe : 0), stripe, core_link_);
    }
    return wiring;
  }

  std::uint32_t pods_ = 0;
  std::uint32_t leaves_per_pod_ = 0;
  std::uint32_t spines_per_pod_ = 0;
  std::uint32_t cores_ = 0;
  std::uint32_t hosts_per_leaf_ = 0;

 private:
  std::optional<CoreWiring> core_wiring_;
  LinkSettings uplink_;
  LinkSettings core_link_;
};

class FatTree : public Clos {
  Settings declare_own() override {
    return Settings{
               setting::count("k", pods_, "Ports on every switch; there are k^3/4 hosts.").within(2, 128).required()} +
           declare_upper_links();
  }

  Wiring wire(std::uint32_t nics_per_host) override {
    if (pods_ % 2 != 0) {
      throw InputError("k",
                       fmt::format("k must be even, since half of a switch's ports face up and half down; use {} or {}",
                                   pods_ - 1, pods_ + 1));
    }
    leaves_per_pod_ = spines_per_pod_ = hosts_per_leaf_ = pods_ / 2;
    cores_ = pods_ * pods_ / 4;
    return Clos::wire(nics_per_host);
  }
};

class Rail : public Shape {
  enum class Style : std::uint8_t { rail, tor };
  static constexpr std::uint32_t usual_downlinks = 32;

  const char* nics_key() const override { return "rails"; }

  Settings declare_own() override {
    return {
        how_many("hosts", hosts_, "Hosts."),
        setting::count("hosts_per_leaf", hosts_per_leaf_, "Hosts that a leaf serves.")
            .within(1, std::int64_t{most_switch_ports})
            .otherwise("as many as use up to 32 of its ports"),
        setting::count("spines", spines_, "Spine switches; with 0 the rails stay apart.")
            .within(0, std::int64_t{most_switch_ports})
            .otherwise("one for each of a leaf's uplinks"),
        setting::number("oversubscription", oversubscription_, "A leaf's capacity down, over its capacity up.")
            .within(0.01, 1000.0),
        setting::word(
            "wiring", style_, {"rail", "tor"},
            "`rail`: NIC r of each host goes to a leaf of rail r. `tor`: all of a host's NICs go to one leaf."),
        declare_uplink(uplink_),
    };
  }

  Wiring wire(std::uint32_t rails) override {
    uplink_ = uplink_.over(link_);
    const std::uint32_t leaves_per_group = style_ == Style::rail ? rails : 1;
    const std::uint32_t nics_per_leaf_and_host = rails / leaves_per_group;
    const std::uint32_t group =
        hosts_per_leaf_.value_or(std::clamp(usual_downlinks / nics_per_leaf_and_host, 1U, hosts_));
    hosts_per_leaf_ = group;

    Wiring wiring(hosts_, rails);
    const auto leaves = static_cast<std::uint32_t>(divide_up(hosts_, group)) * leaves_per_group;
    const NodeId leaf = wiring.add_switches("leaf", leaves);
    for (NodeId nic = 0; nic < hosts_ * rails; ++nic) {
      wiring.connect(nic, leaf + nic / rails / group * leaves_per_group + nic % leaves_per_group, link_);
    }
    if (spines_ == 0U) {
      if (oversubscription_ != 1) {
        throw InputError("oversubscription", "without spines there are no uplinks to oversubscribe");
      }
      return wiring;
    }

    const std::uint32_t uplinks = count_uplinks(group * nics_per_leaf_and_host);
    const std::uint32_t spines = spines_.value_or(uplinks);
    spines_ = spines;
    if (uplinks % spines != 0) {
      throw InputError("spines", fmt::format("a leaf's {} cannot be shared evenly among {}; use a divisor of {}",
                                             counted(uplinks, "uplink"), counted(spines, "spine"), uplinks));
    }
    LinkSettings bundle = uplink_;
    bundle.count *= static_cast<int>(uplinks / spines);
    mesh(wiring, leaf, leaves, wiring.add_switches("spine", spines), spines, bundle);
    return wiring;
  }

  std::uint32_t count_uplinks(std::uint32_t nics) const {
    const double uplinks =
        link_.rate.value() * link_.count * nics / (uplink_.rate.value() * uplink_.count) / oversubscription_;
    if (uplinks < 0.5 || uplinks > most_switch_ports || std::abs(uplinks - std::round(uplinks)) > 1e-6) {
      throw InputError("oversubscription",
                       fmt::format("{} on a leaf at {}:1 need {:.4g} uplinks, which cannot be wired",
                                   counted(nics, "NIC"), oversubscription_, uplinks));
    }
    return static_cast<std::uint32_t>(std::lround(uplinks));
  }

  std::uint32_t hosts_ = 0;
  std::optional<std::uint32_t> hosts_per_leaf_;
  std::optional<std::uint32_t> spines_;
  double oversubscription_ = 1;
  Style style_ = Style::rail;
  LinkSettings uplink_;
};

class Graph : public Shape {
 public:
  bool is_tiered() const override { return false; }

 private:
  struct Edge {
    std::string between;
    LinkSettings link;
  };

  Settings declare_own() override {
    const auto edge = [](Edge& item) {
      return setting::group(
                 "", "",
                 [&item] {
                   return Settings{setting::text("between", item.between, "The two ends, as a--b.").required()} +
                          item.link.declare();
                 })
          .short_for("between");
    };
    return {
        how_many("hosts", hosts_, "Hosts."),
        setting::texts("switches", switches_, "The switches' names.").otherwise("none"),
        setting::list("links", edges_, "Each a--b, or a map.", edge).required(),
        setting::group("uplink", "The default for links between switches.", [this] { return uplink_.declare(); }),
    };
  }

  Wiring wire(std::uint32_t nics_per_host) override {
    uplink_ = uplink_.over(link_);
    Wiring wiring(hosts_, nics_per_host);
    under_key("switches", [&] { add_switches(wiring); });
    const Topology unwired = wiring.finish();
    const Places places(unwired);
    for (std::size_t index = 0; index < edges_.size(); ++index) {
      under_key(fmt::format("links.{}", index), [&] {
        Edge& edge = edges_[index];
        const std::vector<std::string> ends = split(in_plain_signs(edge.between), "--");
        if (ends.size() != 2) {
          throw InputError(fmt::format("'{}' is not a link; write it like host0--leaf0", edge.between));
        }
        const NodeId a = places.node(ends[0]);
        const NodeId b = places.node(ends[1]);
        if (a == b) throw InputError(fmt::format("'{}' joins a node to itself", edge.between));
        const LinkSettings& tier = unwired.is_nic(a) || unwired.is_nic(b) ? link_ : uplink_;
        edge.link = edge.link.over(tier);
        if (edge.link.count == 1) edge.link.count = tier.count;
        wiring.connect(a, b, edge.link);
      });
    }
    return wiring;
  }

  void add_switches(Wiring& wiring) const {
    std::set<std::string> seen;
    for (const std::string& name : switches_) {
      const std::string lowered = lower_case(in_plain_signs(name));
      const bool like_a_host = lowered.starts_with("host") && is_digits(lowered.substr(4));
      if (name.empty() || like_a_host || Places::names_link(name) || name.find_first_of(".*?[/") != std::string::npos) {
        throw InputError(fmt::format("'{}' cannot name a switch: avoid hosts' names, --, -> and . * ? [ /", name));
      }
      if (!seen.insert(lowered).second) throw InputError(fmt::format("'{}' is listed twice", name));
      wiring.add_switch(name);
    }
  }

  std::uint32_t hosts_ = 0;
  std::vector<std::string> switches_;
  std::vector<Edge> edges_;
  LinkSettings uplink_;
};

}  // namespace

const Kinds<Shape>& shapes() {
  static const Kinds<Shape> kinds{
      {"single-switch", make_as<Shape, SingleSwitch>},
      {"leaf-spine", make_as<Shape, LeafSpine>},
      {"fat-tree", make_as<Shape, FatTree>},
      {"clos", make_as<Shape, Clos>},
      {"rail", make_as<Shape, Rail>},
      {"multi-plane", make_as<Shape, MultiPlane>},
      {"graph", make_as<Shape, Graph>},
  };
  return kinds;
}

}  // namespace fabricsim
