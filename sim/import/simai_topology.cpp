// SimAI's topology file (aliyun/SimAI). Its GPUs double as NICs, and its NVSwitches are nodes like any other.

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "import/link_list.hpp"
#include "workload/host.hpp"

namespace fabricsim::importing {
namespace {

class SimaiTopology {
 public:
  SimaiTopology(Source& source, ImportState& state) : source_(source), state_(state), header_(source.next_words()) {}

  void read() {
    const auto nodes = source_.count(header_[0], "nodes", 1, most_nodes);
    const auto per_server = source_.count(header_[1], "gpus_per_server", 1, 1024);
    const auto nvswitches = source_.count(header_[2], "nvswitches", 0, most_nodes);
    const auto switches = source_.count(header_[3], "switches", 0, most_nodes);
    const auto links = source_.count(header_[4], "links", 1, most_cables);
    source_.abandon_if_wrong();
    gpus_ = *nodes - *nvswitches - *switches;
    per_server_ = *per_server;
    if (gpus_ < 2 || gpus_ % per_server_ != 0) {
      source_.abandon(
          header_[0], "nodes",
          fmt::format("less the switches, {} GPUs are left; there must be at least 2, in whole servers of {}", gpus_,
                      per_server_));
    }
    list_ = LinkList::read(source_, state_.builder, *nodes, *nvswitches + *switches, *links);
    if (const NodeId lowest = list_.switches.empty() ? gpus_ : std::ranges::min(list_.switches); lowest < gpus_) {
      source_.abandon(
          header_[0], "nodes",
          fmt::format("node {} is listed as a switch, but the GPUs must be nodes 0 to {}", lowest, gpus_ - 1));
    }
    take_out_nvlinks(*nvswitches);
    add_network();
    add_host();
  }

 private:
  void take_out_nvlinks(std::int64_t nvswitches) {
    std::vector<bool> is_nvswitch(list_.is_switch.size());
    for (const NodeId node : list_.switches | std::views::take(nvswitches)) is_nvswitch[node] = true;
    nvlink_.resize(gpus_);
    std::map<NodeId, std::int64_t> server_of;
    std::erase_if(list_.links, [&](const LinkList::Link& link) {
      const auto [low, high] = std::minmax(link.cable.a, link.cable.b);
      const bool joins_gpus = high < gpus_ && low / per_server_ == high / per_server_;
      if (!joins_gpus && !is_nvswitch[low] && !is_nvswitch[high]) return false;
      const Mark mark = source_.mark({"", link.line, 1});
      if (low < gpus_) nvlink_[low] = nvlink_[low] + link.cable.rate;
      if (joins_gpus) nvlink_[high] = nvlink_[high] + link.cable.rate;
      if (joins_gpus || low >= gpus_ ||
          server_of.try_emplace(high, low / per_server_).first->second != low / per_server_) {
        state_.builder.warn(mark, "NVLink's wiring is left out: each server's GPUs, and only they, share a switch");
      }
      if (link.loss > 0) state_.builder.warn(mark, "NVLink's error rate is left out");
      state_.builder.warn(mark, "NVLink's delay is left out; the host's `ll`, `ll128` and `simple` have a hop's time");
      return true;
    });
  }

  bool has_nvlink() const { return std::ranges::max(nvlink_).bps > 0; }

  /// A rack that is one NVLink domain is several hosts. Without NVLink, every GPU is a host.
  std::int64_t gpus_per_host() const {
    constexpr std::int64_t most_in_one_host = 16;
    if (!has_nvlink()) return 1;
    std::int64_t gpus = per_server_ <= most_in_one_host ? per_server_ : 8;
    while (per_server_ % gpus != 0) --gpus;
    return gpus;
  }

  void add_network() {
    if (list_.links.empty() && gpus_ == per_server_) {
      state_.builder.warn(source_.mark(), "it has no network, so each GPU gets a 400Gbps link to one switch");
      for (NodeId gpu = 0; gpu < gpus_; ++gpu) {
        list_.links.push_back({{gpu, static_cast<NodeId>(list_.is_switch.size()), gbps(400), 500ns}, 0, 1});
      }
      list_.is_switch.push_back(true);
    }
    std::vector<bool> is_linked(list_.is_switch.size());
    for (const LinkList::Link& link : list_.links) is_linked[link.cable.a] = is_linked[link.cable.b] = true;
    std::vector<NodeId> nics;
    for (NodeId gpu = 0; gpu < gpus_; ++gpu) {
      if (!is_linked[gpu]) {
        source_.error(header_[4], "links", fmt::format("GPU {} has no link to the network; add one", gpu));
      }
      nics.push_back(gpu);
    }
    source_.abandon_if_wrong();
    list_.add_to(state_, source_, nics, gpus_per_host());
    state_.fabric->has_gpus = true;
  }

  std::string host_kind() const {
    std::string type = lower_case(header_[5].text);
    const auto is_named = [&](const Kind<Host>& kind) { return kind.name == type && type != "plain"; };
    if (std::ranges::any_of(host_kinds(), is_named)) return type;
    const std::string nearest = type == "a800" ? "a100" : "h100";
    state_.builder.warn(source_.mark(header_[5]),
                        fmt::format("there is no host with {} GPUs, so {} stands in, with the file's link rates",
                                    cite(header_[5].text), nearest),
                        "host");
    return nearest;
  }

  void add_host() const {
    const std::shared_ptr<Host> usual = make_kind(host_kinds(), host_kind());
    std::string keys = fmt::format("kind: {}, gpus: {}", usual->kind, gpus_per_host());
    if (const std::int64_t domain = has_nvlink() ? per_server_ / gpus_per_host() : 1; domain != usual->nvlink_hosts) {
      keys += fmt::format(", nvlink_hosts: {}", domain);
    }
    if (has_nvlink()) {
      const auto [slowest, fastest] = std::ranges::minmax(nvlink_);
      if (slowest != fastest) {
        state_.builder.warn(source_.mark(), "the GPUs' NVLink rates differ; all get the highest");
      }
      keys += fmt::format(", nvlink: {}, nvlink_efficiency: 100%", show(fastest));
    }
    if (has_nvlink() && usual->generation != Host::Generation::ampere) {
      keys += fmt::format(", nvls_efficiency: {:.0f}%", 100 * usual->nvls_efficiency / usual->nvlink_efficiency);
    }
    if (state_.fabric->rate > usual->pcie) keys += ", pcie: " + show(state_.fabric->rate);
    state_.builder.add("host", from_yaml(source_.mark(header_[5]), "{" + keys + "}"),
                       "SimAI's NVLink rate is what copies reach, and PCIe does not hold back its NICs.");
  }

  Source& source_;
  ImportState& state_;
  Words header_;
  std::int64_t gpus_ = 0;
  std::int64_t per_server_ = 0;
  LinkList list_;
  std::vector<Rate> nvlink_;  ///< By GPU.
};

}  // namespace

void read_simai_topology(Source& source, ImportState& state) { SimaiTopology(source, state).read(); }

}  // namespace fabricsim::importing
