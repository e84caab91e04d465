#include "study/diagnosis.hpp"

#include <algorithm>
#include <numeric>

namespace fabricsim {
namespace {

/// A link is a cause only if it is so many times busier than the healthy parts.
constexpr double least_overload = 1.15;
/// Above what hashing many paths leaves by chance.
constexpr double least_hash_imbalance = 1.4;

class Diagnosis {
 public:
  Diagnosis(const Experiment& experiment, const RunResult& result)
      : experiment_(experiment),
        topology_(experiment.topology()),
        result_(result),
        seconds_(to_seconds(result.end - result.start)) {}

  std::vector<Finding> find() {
    for (std::size_t job = 0; job < result_.jobs.size(); ++job) {
      examine(experiment_.jobs()[job].name, result_.jobs[job]);
    }
    if (result_.ports.empty() || seconds_ <= 0) return findings_;
    find_bottleneck();
    find_slow_host_link();
    find_pause_tree();
    find_loss();
    return findings_;
  }

 private:
  auto all_ports() const { return std::views::iota(PortId{0}, static_cast<PortId>(result_.ports.size())); }
  const PortCounters& counters(PortId id) const { return result_.ports[id]; }
  /// Seconds that the port took to send its bytes.
  double busy(PortId id) const { return nominal_busy(id) / counters(id).slowest; }
  double nominal_busy(PortId id) const {
    return 8 * static_cast<double>(counters(id).tx_bytes) / topology_.port(id).rate.bps;
  }

  void examine(const std::string& name, const JobResult& job) {
    for (std::size_t index = 0; job.time_shares && index < sender_activity_names.size(); ++index) {
      findings_.push_back({name, "time", sender_activity_names.at(index), job.time_shares->at(index)});
    }
    constexpr double noticeable = 1.02;
    if (job.straggler && job.straggler->slowness > noticeable) {
      findings_.push_back({name, "slow_rank", experiment_.servers().name(job.straggler->gpu), job.straggler->slowness});
    }
  }

  /// The busiest port has a cause only if it is clearly busier than any healthy NIC, which sets the best possible time.
  void find_bottleneck() {
    const PortId port = std::ranges::max(all_ports(), {}, [&](PortId id) { return busy(id); });
    if (busy(port) == 0) return;
    const std::string name = topology_.port_name(port);
    findings_.push_back({"", "bottleneck", name, std::min(1.0, busy(port) / seconds_)});
    double at_nic = 0;
    for (PortId id = 0; id < topology_.nic_ports(); ++id) at_nic = std::max(at_nic, nominal_busy(id));
    constexpr double noticeable = 0.05;
    if (busy(port) < least_overload * at_nic || busy(port) - at_nic < noticeable * seconds_) return;

    if (counters(port).slowest < 1) {
      findings_.push_back({"", "slow_link", name, counters(port).slowest});
    } else if (topology_.is_nic(topology_.port(port).peer)) {
      findings_.push_back({"", "incast", name, static_cast<double>(counters(port).peak_queue)});
    } else if (const double imbalance = imbalance_at(port); imbalance > least_hash_imbalance) {
      findings_.push_back({"", "hash_collision", name, imbalance});
    }
  }

  void find_slow_host_link() {
    double healthy = 0;
    std::pair<double, std::string> worst;
    for (const PortId id : all_ports()) healthy = std::max(healthy, busy(id));
    for (ServerModel::Resource resource = 0; resource < result_.host_busy.size(); ++resource) {
      const double seconds = result_.host_busy[resource];
      if (seconds <= std::min(healthy, worst.first)) continue;
      if (const auto name = experiment_.servers().name_if_impaired(resource)) {
        worst = std::max(worst, {seconds, *name});
      } else {
        healthy = std::max(healthy, seconds);
      }
    }
    if (worst.first > least_overload * healthy) {
      findings_.push_back({"", "slow_link", worst.second, healthy / worst.first});
    }
  }

  /// Its load over the mean of the ports that its switch hashes among.
  double imbalance_at(PortId port) const {
    const Provisioning& fabric = experiment_.provisioning();
    const Routes& routes = experiment_.faults().routes_at(result_.end);
    const NodeId node = topology_.port(port).node;
    if (fabric.routing_mode(0) != Routing::Mode::ecmp || topology_.is_nic(node)) return 1;
    const auto mean_load = [&](NodeId at, PortId own, const auto& sending_end) {
      for (const NodeId nic : routes.residents()) {
        const std::span<const PortIndex> choices = routes.next_hops(at, nic);
        if (choices.size() < 2 || std::ranges::count(choices, topology_.index_of(own)) == 0) continue;
        double sum = 0;
        for (const PortIndex index : choices) sum += nominal_busy(sending_end(topology_.port_id(at, index)));
        return sum / static_cast<double>(choices.size());
      }
      return nominal_busy(port);
    };
    // On the way down a port has no siblings, but the switch that it feeds has other ways in.
    const PortId far_end = topology_.port(port).opposite;
    return nominal_busy(port) / std::min(mean_load(node, port, std::identity{}),
                                         mean_load(topology_.port(port).peer, far_end,
                                                   [&](PortId id) { return topology_.port(id).opposite; }));
  }

  /// A tree grows from a NIC that sends pauses, or from the longest queue that is not itself paused.
  void find_pause_tree() {
    constexpr double noticeable = 0.02;
    constexpr std::size_t most_victims = 32;
    const auto paused = [&](PortId id) { return to_seconds(counters(id).paused) / seconds_; };
    std::vector<PortId> victims;
    std::ranges::copy_if(all_ports(), std::back_inserter(victims), [&](PortId id) { return paused(id) > noticeable; });
    if (victims.empty()) return;
    std::ranges::stable_sort(victims, std::greater{}, paused);
    const PortId root = std::ranges::max(all_ports(), {}, [&](PortId id) {
      const bool is_pausing_nic = topology_.is_nic(topology_.port(id).node) && counters(id).tx_pause > 0;
      return std::pair(is_pausing_nic, static_cast<double>(counters(id).peak_queue) * std::pow(1 - paused(id), 4));
    });
    Finding finding{"", "pause_tree", topology_.port_name(root), 0};
    for (const PortId id : victims) {
      finding.value += to_microseconds(counters(id).paused);
      if (id != root && finding.others.size() < most_victims) finding.others.push_back(topology_.port_name(id));
    }
    findings_.push_back(finding);
  }

  /// Names the smallest place that has nearly all the drops: a direction, a cable, a node or all the hosts. Failing
  /// that, the worst node.
  void find_loss() {
    const auto drops = [&](PortId id) { return static_cast<double>(counters(id).drops_fault); };
    std::vector<double> by_node(topology_.nodes());
    for (const PortId id : all_ports()) by_node[topology_.port(id).node] += drops(id);
    const double total = std::accumulate(by_node.begin(), by_node.end(), 0.0);
    if (total == 0) return;
    const PortId arrival = std::ranges::max(all_ports(), {}, drops);
    const Port& port = topology_.port(arrival);
    const auto worst = static_cast<NodeId>(std::ranges::max_element(by_node) - by_node.begin());
    const std::array<std::pair<std::string, double>, 5> places{
        {{topology_.port_name(port.opposite), drops(arrival)},
         {topology_.name(port.peer) + "--" + topology_.name(port.node), drops(arrival) + drops(port.opposite)},
         {topology_.name(worst), by_node[worst]},
         {"host*", std::accumulate(by_node.begin(), by_node.begin() + topology_.nics(), 0.0)},
         {topology_.name(worst), by_node[worst]}}};
    const auto* const place =
        std::find_if(places.begin(), places.end() - 1, [&](const auto& each) { return each.second >= 0.95 * total; });
    findings_.push_back({"", "lossy_link", place->first, place->second / total});
  }

  const Experiment& experiment_;
  const Topology& topology_;
  const RunResult& result_;
  double seconds_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> diagnose(const Experiment& experiment, const RunResult& result) {
  return Diagnosis(experiment, result).find();
}

}  // namespace fabricsim
