// The choice of algorithm, protocol and channels. The figures are those of NCCL 2.30 (graph/tuning.cc, graph/topo.h and
// graph/search.cc), in microseconds and GB/s. They only rank the options: no simulated time comes from them.

#include "workload/nccl/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/errors.hpp"

namespace fabricsim {
namespace {

using ByProtocol = std::array<double, 3>;  ///< LL, LL128, Simple.
using ByNodes = std::array<double, 3>;     ///< One, two, more.

struct Ratings {
  double nvlink_share;  ///< What NCCL counts on, of the nominal rate.
  double fastest_ring;
  int channels;  ///< Within one node.
  int nvls_channels;
  double nvls_efficiency;
  double post_overhead;
  double ring_ll128;
  ByNodes ll;
  ByNodes tree_ll128;
  ByNodes tree;
  ByNodes nvls_tree;
};

const Ratings& ratings_of(const Host& host) {
  // Ampere servers usually have AMD processors and later ones Intel's, which decides LL's cap across nodes.
  static const std::array<Ratings, 3> all{{
      {0.8, 40, 24, 0, 0, 2, 20, {87.7, 22.5, 19}, {20, 20, 20}, {24, 23.6, 17.8}, {}},
      {0.824, 60, 24, 16, 0.85, 1, 36.7, {141, 39, 20.4}, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}},
      {0.802, 90, 32, 32, 0.74, 1, 40, {282, 39, 20.4}, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 80}},
  }};
  return all.at(static_cast<std::size_t>(host.generation) - 1);
}

double in_gigabytes(Rate rate) { return rate.gbps() / 8; }

bool has_only_pcie(const Communicator& group) { return group.host().interconnect == Host::Interconnect::pcie; }

/// NCCL's search tries a fixed list of rates.
double snapped(double rate) {
  for (const double step : {96., 90., 80., 60., 48., 45., 40., 30., 24., 20., 15., 12.}) {
    if (rate >= step) return step;
  }
  return rate;
}

/// For sizes from 64 B on, by powers of two.
double tree_correction(std::size_t protocol, Bytes size) {
  static const std::array<std::array<int, 23>, 3> tenths{{
      {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
      {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
      {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
  }};
  const std::size_t octaves = std::bit_width(static_cast<std::uint64_t>(size / 64));
  return octaves >= 1 && octaves <= tenths[0].size() ? tenths.at(protocol).at(octaves - 1) / 10.0 : 1;
}

/// The rings that NCCL finds on a node's hardware, before it doubles them into channels.
int count_rings(const Communicator& group) {
  const auto rails = static_cast<int>(std::min<std::size_t>(group.rails(), most_channels / 2));
  if (group.host().is_plain()) return rails;
  if (has_only_pcie(group)) return 2;
  if (group.nodes().size() == 1) return ratings_of(group.host()).channels / 2;
  // A few fast rings are split in two, since one thread block could not keep up with each.
  return rails <= 4 && group.nic_rate() > gbps(200) ? 2 * rails : rails;
}

int all_channels(const Communicator& group, Algorithm algorithm) {
  const NcclSettings& settings = group.settings();
  const int usual = is_nvls(algorithm) ? ratings_of(group.host()).nvls_channels : 2 * count_rings(group);
  return settings.channels.value_or(settings.limit_channels(usual));
}

/// NCCL's guess at how long a collective takes.
class Forecast {
 public:
  Forecast(const Communicator& group, Collective collective, Bytes size)
      : group_(group),
        ratings_(ratings_of(group.host())),
        collective_(collective),
        size_(size),
        ranks_(group.size()),
        nodes_(static_cast<double>(group.nodes().size())),
        scale_(std::min<std::size_t>(group.nodes().size(), 3) - 1),
        steps_(is_rooted(collective) ? ranks_ : bus_factor(collective, group.size()) * ranks_),
        rings_(count_rings(group)),
        nvlink_(has_only_pcie(group) ? in_gigabytes(group.host().socket_link)
                                     : in_gigabytes(group.host().nvlink) * ratings_.nvlink_share),
        nic_(in_gigabytes(group.nic_rate())) {}

  double time(Algorithm algorithm, Protocol protocol) const {
    const auto index = static_cast<std::size_t>(protocol) - 1;
    if (is_nvls(algorithm)) return nvls_time();
    if (algorithm == Algorithm::pat) return pat_time();
    return algorithm == Algorithm::tree ? tree_time(index) : ring_time(index);
  }

 private:
  static constexpr ByProtocol tree_network_hop{5, 8.5, 14};

  double transfer(double bandwidth) const { return static_cast<double>(size_) / (1000 * bandwidth); }
  double tree_depth() const { return std::floor(std::log2(nodes_)); }
  double per_ring() const {
    if (nodes_ == 1) return snapped(nvlink_ / rings_);
    const double rails = std::min(rings_, static_cast<double>(group_.rails()));
    return snapped(std::min(nic_, nvlink_ / rails)) * rails / rings_;
  }

  double ring_time(std::size_t protocol) const {
    const double whole = rings_ * per_ring();
    const ByProtocol bandwidth{std::min(ratings_.ll.at(scale_), whole / 2),
                               std::min(0.92 * whole, rings_ * ratings_.ring_ll128), whole};
    const bool is_simple = protocol == 2;
    const double overhead = nodes_ > 1 ? ratings_.post_overhead * (is_simple ? 3 : 1) : 0;
    const double local = std::max(ByProtocol{0.6, 1.9, 3.4}.at(protocol), overhead);
    const double remote = (ranks_ == nodes_ ? tree_network_hop : ByProtocol{2.7, 4, 14}).at(protocol);
    double latency = ByProtocol{6.6, 14, 8.4}.at(protocol);
    if (is_rooted(collective_)) {
      latency += nodes_ > 1 ? remote : local;
    } else {
      const double crossings = (collective_ == Collective::all_reduce ? 2 : 1) * (nodes_ - 1);
      latency += (steps_ - crossings) * local + crossings * remote;
    }
    const bool on_plateau = static_cast<double>(size_) >= 64 * 2 * rings_ * ranks_;
    if (is_simple && nodes_ > 1 && collective_ == Collective::all_reduce && on_plateau) latency *= 1.4;
    return latency + transfer(bandwidth.at(protocol) * ranks_ / steps_);
  }

  double tree_time(std::size_t protocol) const {
    const double rate = nodes_ == 2 ? std::min(snapped(nvlink_ / rings_), 2 * per_ring()) : per_ring();
    const double whole = rings_ * std::min(0.92 * rate, ratings_.tree.at(scale_));
    const ByProtocol bandwidth{
        std::min(ratings_.ll.at(scale_), whole / 3.8),
        std::min(whole * (nodes_ == 1 ? 7.0 / 9 : 120.0 / 128), rings_ * ratings_.tree_ll128.at(scale_)), whole};
    const double one_way =
        (ranks_ / nodes_ - 1) * ByProtocol{0.6, 1.25, 4}.at(protocol) + tree_depth() * tree_network_hop.at(protocol);
    return ByProtocol{6.8, 14, 8.4}.at(protocol) + 2 * one_way +
           transfer(bandwidth.at(protocol) / 2 * tree_correction(protocol, size_));
  }

  double pat_time() const {
    return 8 + tree_depth() * tree_network_hop.back() / 3.5 + 2.8 * ranks_ + transfer(0.75 * rings_ * per_ring());
  }

  double nvls_time() const {
    const auto heads = static_cast<double>(nvls_heads(group_));
    // Inside a node the list of rates has nothing between 40 and 50.
    const double rated = snapped(std::min(nvlink_ / heads, ratings_.fastest_ring));
    double rate = (rated > 40 && rated < 50 ? 40 : rated) * ratings_.nvls_efficiency * (heads - 1) / heads;
    if (collective_ != Collective::all_reduce) return 25 + transfer(heads * rate * (ranks_ - 1) / ranks_);
    rate *= 2;
    if (nodes_ > 1) rate = std::min({rate, snapped(nic_) * (nodes_ == 2 ? 2 : 1), ratings_.nvls_tree.at(scale_)});
    if (nodes_ > 1 && group_.host().generation == Host::Generation::blackwell) rate *= tree_correction(2, size_);
    return 25 + 2 * tree_depth() * 20.9 + transfer(heads * rate * ranks_ / steps_);
  }

  const Communicator& group_;
  const Ratings& ratings_;
  Collective collective_;
  Bytes size_;
  double ranks_;
  double nodes_;
  std::size_t scale_;
  double steps_;
  double rings_;
  double nvlink_;
  double nic_;
};

/// The most GPUs that NCCL's kernels scatter to, or gather from.
constexpr std::size_t most_nvls_heads = 32;

std::optional<std::string> obstacle_to_pat(const Communicator& group, Collective collective) {
  if (collective != Collective::all_gather && collective != Collective::reduce_scatter) {
    return "only all-gather and reduce-scatter have it";
  }
  if (group.nodes().size() < group.size()) return "it needs one rank in each NVLink domain";
  return std::nullopt;
}

std::optional<std::string> obstacle_to_nvls(const Communicator& group, Collective collective, Algorithm algorithm) {
  const auto& nodes = group.nodes();
  if (is_rooted(collective)) return name_of(collective) + " is a ring, or naive";
  if (group.host().interconnect != Host::Interconnect::nvswitch) return "it needs NVSwitches";
  if (group.host().generation < Host::Generation::hopper) return "it needs h100 hosts or later";
  if (algorithm == Algorithm::nvls && nodes.size() > 1) return "it stays in one NVLink domain; nvls-tree spans several";
  if (algorithm == Algorithm::nvls_tree && nodes.size() == 1) return "the ranks are in one NVLink domain; use nvls";
  if (std::ranges::any_of(nodes, [](const auto& node) { return node.ranks.size() < 3; })) {
    return "it needs at least 3 ranks in each NVLink domain";
  }
  if (nvls_heads(group) < 2) return "it needs at least 2 NICs in each NVLink domain";
  if (collective != Collective::all_reduce && group.size() > most_nvls_heads) return "it takes at most 32 ranks";
  return std::nullopt;
}

/// Why this cannot run, if it cannot.
std::optional<std::string> obstacle(const Communicator& group, Collective collective, Algorithm algorithm,
                                    Protocol protocol) {
  using enum Collective;
  if (is_direct(collective) && algorithm != Algorithm::direct) {
    return "each rank sends straight to its peers, which is `direct`";
  }
  if (!is_direct(collective) && algorithm == Algorithm::direct) return "only all-to-all and send-recv have it";
  if (is_direct(collective) && protocol == Protocol::ll128) return "sends and receives never use LL128";
  if (algorithm == Algorithm::tree || algorithm == Algorithm::nvls_tree) {
    if (collective != all_reduce) return "only all-reduce has it";
  }
  if (protocol == Protocol::ll128 && has_only_pcie(group)) return "LL128 needs NVLink";
  if (!is_nvls(algorithm) && algorithm != Algorithm::pat) return std::nullopt;
  if (protocol == Protocol::ll || protocol == Protocol::ll128) return "it has only the simple protocol";
  return is_nvls(algorithm) ? obstacle_to_nvls(group, collective, algorithm) : obstacle_to_pat(group, collective);
}

/// A channel is used only if it would have enough to keep its threads busy.
int channels_for(const Communicator& group, Algorithm algorithm, Protocol protocol, Bytes size) {
  const int channels = all_channels(group, algorithm);
  if (group.settings().channels || is_nvls(algorithm)) return channels;
  if (algorithm == Algorithm::direct || algorithm == Algorithm::naive) {
    return group.settings().limit_channels(static_cast<int>(std::bit_ceil(static_cast<unsigned>(channels))));
  }
  Bytes least = protocol == Protocol::simple ? 512 * 64 : protocol == Protocol::ll128 ? 640 * 8 : 512 * 8;
  if (protocol == Protocol::ll && algorithm == Algorithm::ring) least *= group.size();
  return static_cast<int>(std::clamp<Bytes>(size / least, 1, channels));
}

template <class Option>
std::vector<Option> options(const NcclSettings& settings, Option asked, std::vector<Option> all) {
  if (asked != Option::automatic) return {asked};
  std::erase_if(all, [&](Option option) { return std::ranges::count(settings.exclude, name_of(option)) > 0; });
  return all;
}

}  // namespace

Method choose_method(const Communicator& group, Collective collective, Bytes size) {
  const NcclSettings& settings = group.settings();
  using enum Algorithm;
  // Where there is nothing to forecast, the first that can run is taken.
  const bool forecasts =
      !group.host().is_plain() && group.size() > 1 && !is_direct(collective) && settings.algorithm != naive;
  std::optional<Method> best;
  double least = INFINITY;
  std::string refusal;
  for (const Algorithm algorithm :
       options(settings, settings.algorithm,
               is_direct(collective) ? std::vector{direct} : std::vector{ring, tree, nvls, nvls_tree, pat})) {
    for (const Protocol protocol :
         options(settings, settings.protocol, {Protocol::simple, Protocol::ll, Protocol::ll128})) {
      const std::optional<std::string> why = obstacle(group, collective, algorithm, protocol);
      if (why && refusal.empty()) {
        refusal = fmt::format("as {} with protocol {}: {}", name_of(algorithm), name_of(protocol), *why);
      }
      if (why) continue;
      const double time = forecasts ? Forecast(group, collective, size).time(algorithm, protocol) : 0;
      if (time >= least) continue;
      least = time;
      best = {algorithm, protocol, channels_for(group, algorithm, protocol, size)};
    }
  }
  if (best) return *best;
  throw InputError(fmt::format("{} cannot run {}", name_of(collective),
                               refusal.empty() ? "with all that nccl.exclude leaves out" : refusal));
}

bool has_fewer_channels(const Communicator& group, const Method& method) {
  return method.channels < 2 * count_rings(group);
}

std::size_t nvls_heads(const Communicator& group) {
  std::size_t heads = group.nodes().size() == 1 ? group.size() : group.rails();
  for (const Communicator::Node& node : group.nodes()) heads = std::min(heads, node.ranks.size());
  return std::min(heads, most_nvls_heads);
}

}  // namespace fabricsim
