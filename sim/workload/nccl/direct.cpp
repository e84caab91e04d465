// The algorithms that are plain sends and receives: all-to-all, send-recv, and the naive collectives.

#include <fmt/core.h>

#include <bit>

#include "core/errors.hpp"
#include "workload/nccl/algorithms.hpp"

namespace fabricsim {
namespace {

/// Lays out the sends of one operation.
class Sends {
 public:
  /// A rank talks to as many as `peers` at once.
  Sends(Communicator& group, const Method& method, std::size_t peers) : group_(group), method_(method) {
    constexpr std::int64_t peers_per_channel = 8;
    const auto each =
        static_cast<int>(method.channels / divide_up(static_cast<std::int64_t>(peers), peers_per_channel));
    const auto for_nic = static_cast<unsigned>(std::ceil(group.nic_rate().gbps() / 8 / 14));
    const auto nics = static_cast<unsigned>(group.servers().nics_of(group.gpu(0)).size());
    network_parts_ = std::clamp(static_cast<int>(std::bit_ceil(std::max(2U, for_nic * nics))), 1, std::max(1, each));
    local_parts_ = std::max(1, method.channels / static_cast<int>(std::min(peers, group.nodes()[0].ranks.size())));
  }

  int network_parts() const { return network_parts_; }

  void add(Phase& phase, Rank sender, Rank receiver, Bytes size) {
    constexpr Bytes least_part = 16 * KiB;
    const bool is_local = group_.node_of(sender) == group_.node_of(receiver);
    const Bytes parts = std::clamp<Bytes>(size / least_part, 1, is_local ? local_parts_ : network_parts_);
    for (std::uint32_t part = 0; const Bytes share : channel_shares(size, static_cast<int>(parts))) {
      const bool prefers_ll = is_local && share <= least_part && !group_.host().is_plain() &&
                              group_.settings().protocol == Protocol::automatic &&
                              std::ranges::count(group_.settings().exclude, "ll") == 0;
      const Protocol protocol = prefers_ll ? Protocol::ll : method_.protocol;
      phase.add_pipeline(Schedule::stream(share, chunk(protocol, share, is_local)), protocol, buffer_steps);
      // A block's threads are split between a send and a receive, which shows where NVLink could take more.
      const double effort = is_local ? 2 : 1;
      const std::uint32_t from = phase.add_block(sender, effort);
      const std::uint32_t to = phase.add_block(receiver, effort);
      const NodeId nic = group_.own_nic(receiver, part);
      join_blocks(group_, phase, Algorithm::direct, part, from, to, {nic_towards(sender, part, nic), nic});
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
    return group_.settings().pxn && std::ranges::binary_search(rails, on_rail, {}, &Communicator::Rail::nic) ? on_rail
                                                                                                             : own;
  }

  Communicator& group_;
  Method method_;
  int network_parts_;
  int local_parts_;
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

/// As many distances run at once as there are channels for.
std::vector<Phase> lay_all_to_all(Communicator& group, const Request& request, const Method& method) {
  constexpr Rank most_ranks = 2048;
  if (group.size() > most_ranks) {
    throw InputError(
        fmt::format("an all-to-all has a connection for each pair of ranks, and is limited to {} ranks; "
                    "this one has {}",
                    most_ranks, group.size()));
  }
  Sends sends(group, method, group.size() - 1);
  const auto& nodes = group.nodes();
  const auto at_once = static_cast<std::size_t>(std::max(1, method.channels / sends.network_parts()));
  const std::vector<std::size_t> distances = node_distances(nodes.size());
  std::vector<Phase> phases((distances.size() + at_once - 1) / at_once);
  for (std::size_t turn = 0; turn < distances.size(); ++turn) {
    for (Rank sender = 0; sender < group.size(); ++sender) {
      for (const Rank receiver : nodes[(group.node_of(sender) + distances[turn]) % nodes.size()].ranks) {
        const Bytes size = request.share ? request.share(sender, receiver) : divide_up(request.size, group.size());
        if (receiver != sender) sends.add(phases[turn / at_once], sender, receiver, size);
      }
    }
  }
  return phases;
}

}  // namespace

std::vector<Phase> lay_direct(Communicator& group, const Request& request, const Method& method) {
  if (request.collective == Collective::all_to_all) return lay_all_to_all(group, request, method);
  Sends sends(group, method, 1);
  std::vector<Phase> phases(1);
  for (Rank sender = 0; sender < group.size(); ++sender) {
    const Rank receiver = (sender + 1) % group.size();
    sends.add(phases[0], sender, receiver, request.share ? request.share(sender, receiver) : request.size);
  }
  return phases;
}

/// The root takes in everything, and only then sends out the results.
std::vector<Phase> lay_naive(Communicator& group, const Request& request, const Method& method) {
  const Bytes shard = divide_up(request.size, group.size());
  const Bytes inwards = request.collective == Collective::all_gather ? shard : request.size;
  const Bytes outwards = request.collective == Collective::reduce_scatter ? shard : request.size;
  Sends sends(group, method, group.size() - 1);
  std::vector<Phase> phases(2);
  for (Rank rank = 0; rank < group.size(); ++rank) {
    if (rank == request.root) continue;
    if (request.collective != Collective::broadcast) sends.add(phases[0], rank, request.root, inwards);
    sends.add(phases[1], request.root, rank, outwards);
  }
  return phases;
}

}  // namespace fabricsim
