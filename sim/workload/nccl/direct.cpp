// The algorithms that are plain sends and receives: all-to-all, send-recv, and the naive collectives.

#include <fmt/core.h>

#include <bit>

#include "core/errors.hpp"
#include "workload/nccl/algorithms.hpp"
#include "workload/nccl/tuner.hpp"

namespace fabricsim {
namespace {

/// Lays out the sends of one operation.
class Sends {
 public:
  /// A rank talks to as many as `peers` at once.
  Sends(Communicator& group, const Method& method, std::size_t peers)
      : group_(group), method_(method), has_one_peer_(peers == 1) {
    constexpr std::int64_t peers_per_channel = 8;
    const auto each =
        static_cast<int>(method.channels / divide_up(static_cast<std::int64_t>(peers), peers_per_channel));
    const auto for_nic = static_cast<unsigned>(std::ceil(group.nic_rate().gbps() / 8 / 14));
    const auto nics = static_cast<unsigned>(group.servers().nics_of(group.gpu(0)).size());
    network_parts_ = std::clamp(static_cast<int>(std::bit_ceil(std::max(2U, for_nic * nics))), 1, std::max(1, each));
    local_parts_ = std::max(1, method.channels / static_cast<int>(std::min(peers, group.nodes()[0].ranks.size())));
  }

  int network_parts() const { return network_parts_; }

  /// A channel is one thread block, whose threads are divided among the peers that it serves at once.
  void divide_blocks(std::size_t nodes_at_once) {
    const std::size_t per_node = group_.nodes()[0].ranks.size();
    const std::size_t parts = (per_node - 1) * local_parts_ + (nodes_at_once - 1) * per_node * network_parts_;
    parts_per_block_ = std::max(1.0, static_cast<double>(parts) / method_.channels);
  }

  /// It is sent so many `times`, one after the other.
  void add(Phase& phase, Rank sender, Rank receiver, Bytes size, std::int64_t times = 1) {
    constexpr Bytes least_part = 16 * KiB;
    const bool is_local = group_.node_of(sender) == group_.node_of(receiver);
    const Bytes parts = std::clamp<Bytes>(size / least_part, 1, is_local ? local_parts_ : network_parts_);
    for (std::uint32_t part = 0; const Bytes share : channel_shares(size, static_cast<int>(parts))) {
      const bool prefers_ll = is_local && share <= least_part && !group_.host().is_plain() &&
                              group_.settings().protocol == Protocol::automatic;
      const Protocol protocol = prefers_ll ? Protocol::ll : method_.protocol;
      phase.add_pipeline(Schedule::stream(times * share, std::min(share, chunk(protocol, share, is_local))), protocol,
                         buffer_steps);
      // A block's threads are split between a send and a receive, which shows where NVLink could take more.
      const double effort = (is_local ? 2 : 1) * parts_per_block_;
      const std::uint32_t from = phase.add_block(sender, effort);
      const std::uint32_t to = phase.add_block(receiver, effort);
      const NodeId nic = group_.own_nic(receiver, part);
      join_blocks(group_, phase, Algorithm::direct, part, from, to, {nic_towards(sender, part, nic), nic});
      if (has_one_peer_) phase.hops.back().gpu_path.peers = 1;
      ++part;
    }
  }

 private:
  Bytes chunk(Protocol protocol, Bytes share, bool is_local) const {
    const Bytes usual = std::min(group_.nodes().size() > 1 ? 128 * KiB : 512 * KiB, step_size(group_, protocol));
    if (is_local || share >= buffer_steps * usual) return usual;
    return share < usual ? usual / 4 : usual / 2;
  }

  /// With PXN, the NIC of the sender's host that is on the receiver's rail, if it serves one of the ranks.
  NodeId nic_towards(Rank sender, std::uint32_t part, NodeId destination) const {
    const Topology& topology = group_.servers().topology();
    const NodeId own = group_.own_nic(sender, part);
    const NodeId on_rail = topology.nic_of(topology.host_of(own), destination % topology.nics_per_host());
    const auto& rails = group_.nodes()[group_.node_of(sender)].rails;
    const bool has_pxn = group_.settings().pxn && group_.settings().p2p_pxn;
    return has_pxn && std::ranges::binary_search(rails, on_rail, {}, &Communicator::Rail::nic) ? on_rail : own;
  }

  Communicator& group_;
  Method method_;
  bool has_one_peer_;
  int network_parts_;
  int local_parts_;
  double parts_per_block_ = 1;
};

/// The order in which NCCL takes the other nodes: at distances 0, 1, 3, 6, 10, ... modulo a power of two.
std::vector<std::size_t> node_distances(std::size_t nodes) {
  const std::size_t modulus = std::bit_ceil(nodes);
  std::vector<std::size_t> distances;
  for (std::size_t turn = 0, distance = 0; turn < modulus; distance = (distance + ++turn) % modulus) {
    if (distance < nodes) distances.push_back(distance);
  }
  return distances;
}

/// How many of the distances each stands for. Where not all can be afforded, they are cut into equal runs, and the
/// middle one of each run carries the run's data. Every NIC then has its true load, and near and far keep their shares.
std::vector<std::int64_t> weigh_distances(const Communicator& group, std::vector<std::string>& caveats) {
  constexpr std::int64_t most_ranks_in_full = 2048;
  const std::int64_t ranks = group.size();
  const std::int64_t nodes = std::ssize(group.nodes());
  const std::int64_t pairs =
      group.settings().most_pairs.value_or(ranks <= most_ranks_in_full ? ranks * ranks : 1 << 20);
  const std::int64_t pairs_per_distance = ranks * ranks / nodes;
  const std::int64_t runs = std::min(nodes - 1, pairs / pairs_per_distance);
  std::vector<std::int64_t> weights(nodes, 1);
  if (runs == nodes - 1) return weights;
  if (runs < 2) {
    throw InputError(
        fmt::format("an all-to-all on {} ranks needs {} pairs of them at least, and nccl.most_pairs allows {}", ranks,
                    2 * pairs_per_distance, pairs));
  }
  std::fill(weights.begin() + 1, weights.end(), 0);
  for (std::int64_t run = 0; run < runs; ++run) {
    const std::int64_t first = 1 + run * (nodes - 1) / runs;
    const std::int64_t end = 1 + (run + 1) * (nodes - 1) / runs;
    weights[(first + end) / 2] = end - first;
  }
  caveats.push_back(fmt::format(
      "in an all-to-all on {} ranks, each host sends all its data to {} of the {} others, which stand for the rest; "
      "flows.csv lists only those connections, and lost tails are too rare",
      ranks, runs, nodes - 1));
  return weights;
}

/// As many distances run at once as there are channels for.
void lay_all_to_all(Communicator& group, const Request& request, Plan& plan) {
  Sends sends(group, plan.method, group.size() - 1);
  const auto& nodes = group.nodes();
  const auto at_once = static_cast<std::size_t>(std::max(1, plan.method.channels / sends.network_parts()));
  // With all of NCCL's channels this is left out, for want of a measurement of what it then costs.
  if (has_fewer_channels(group, plan.method)) sends.divide_blocks(std::min(at_once, nodes.size()));
  const std::vector<std::int64_t> weights = weigh_distances(group, plan.caveats);
  std::vector<std::size_t> distances = node_distances(nodes.size());
  std::erase_if(distances, [&](std::size_t distance) { return weights[distance] == 0; });
  // The host's own ranks, at distance 0, must not push one long run into a phase of its own.
  const std::size_t spared = distances.size() < nodes.size() ? 1 : 0;
  plan.phases.resize((distances.size() - spared + at_once - 1) / at_once);
  for (std::size_t turn = 0; turn < distances.size(); ++turn) {
    Phase& phase = plan.phases[(turn - std::min(turn, spared)) / at_once];
    for (Rank sender = 0; sender < group.size(); ++sender) {
      for (const Rank receiver : nodes[(group.node_of(sender) + distances[turn]) % nodes.size()].ranks) {
        const Bytes size = request.share ? request.share(sender, receiver) : divide_up(request.size, group.size());
        if (receiver != sender) sends.add(phase, sender, receiver, size, weights[distances[turn]]);
      }
    }
  }
}

}  // namespace

void lay_direct(Communicator& group, const Request& request, Plan& plan) {
  if (request.collective == Collective::all_to_all) return lay_all_to_all(group, request, plan);
  Sends sends(group, plan.method, 1);
  Phase& phase = plan.phases.emplace_back();
  for (Rank sender = 0; sender < group.size(); ++sender) {
    const Rank receiver = (sender + 1) % group.size();
    sends.add(phase, sender, receiver, request.share ? request.share(sender, receiver) : request.size);
  }
}

/// The root takes in everything, and only then sends out the results.
void lay_naive(Communicator& group, const Request& request, Plan& plan) {
  const Bytes shard = divide_up(request.size, group.size());
  const Bytes inwards = request.collective == Collective::all_gather ? shard : request.size;
  const Bytes outwards = request.collective == Collective::reduce_scatter ? shard : request.size;
  Sends sends(group, plan.method, group.size() - 1);
  plan.phases.resize(2);
  for (Rank rank = 0; rank < group.size(); ++rank) {
    if (rank == request.root) continue;
    if (request.collective != Collective::broadcast) sends.add(plan.phases[0], rank, request.root, inwards);
    if (request.collective != Collective::reduce) sends.add(plan.phases[1], request.root, rank, outwards);
  }
}

}  // namespace fabricsim
