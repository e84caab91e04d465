// Ring all-reduce, cut into channels, rounds, chunks and slices as NCCL's Simple protocol cuts it.

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/placement.hpp"

namespace fabricsim {
namespace {

constexpr Bytes alignment = 16;
constexpr Bytes least_slice = 32 * KiB;
constexpr std::int64_t slices_outstanding = 4;

/// What each rank of one channel's ring sends, slice by slice. The channel works in rounds of one chunk per rank, and
/// a round has 2(n - 1) steps, in each of which a rank sends one chunk.
class RingSchedule {
 public:
  RingSchedule(std::int64_t ranks, Bytes share, Bytes buffer)
      : ranks_(ranks),
        steps_(2 * (ranks - 1)),
        share_(share),
        full_chunk_(round_up(buffer / 2, alignment)),
        rounds_(divide_up(share, ranks * full_chunk_)),
        slices_per_step_(chunk_in(0) > least_slice ? 2 : 1) {}

  std::int64_t slices_per_iteration() const { return rounds_ * steps_ * slices_per_step_; }

  /// How many slices a rank must have received before it can send this one. Within a round it forwards the slice that
  /// came a step earlier; a new round begins when the last has wholly arrived.
  std::int64_t needs(std::int64_t slice) const {
    const std::int64_t into_round = slice % (steps_ * slices_per_step_);
    return into_round < slices_per_step_ ? slice - into_round : slice - slices_per_step_ + 1;
  }

  Bytes size(std::int64_t rank, std::int64_t slice) const {
    const std::int64_t step = slice / slices_per_step_;
    const std::int64_t round = step / steps_ % rounds_;
    const Bytes chunk = chunk_in(round);
    const std::int64_t owner = (rank + 2 * ranks_ - step % steps_) % ranks_;
    const Bytes filled = std::clamp<Bytes>(left_at(round) - owner * chunk, 0, chunk);
    if (slices_per_step_ == 1) return filled;
    const Bytes first =
        std::min(filled, std::max(std::min(least_slice, full_chunk_ / 2), round_up(divide_up(filled, 2), alignment)));
    return slice % 2 == 0 ? first : filled - first;
  }

 private:
  Bytes left_at(std::int64_t round) const { return share_ - round * ranks_ * full_chunk_; }
  Bytes chunk_in(std::int64_t round) const {
    return std::min(full_chunk_, round_up(divide_up(left_at(round), ranks_), alignment));
  }

  std::int64_t ranks_;
  std::int64_t steps_;
  Bytes share_;
  Bytes full_chunk_;
  std::int64_t rounds_;
  std::int64_t slices_per_step_;
};

class RingTraffic : public Traffic {
 public:
  RingTraffic(const Cluster& cluster, const std::vector<HostId>& hosts, int gpus, Bytes size, std::int64_t iterations)
      : ranks_(std::ssize(hosts) * gpus),
        gpus_(gpus),
        size_(size),
        iterations_(iterations),
        splits_(cluster.nccl.split_data_on_qps) {
    const Topology& topology = cluster.topology;
    const std::int64_t channels = cluster.nccl.channels.value_or(
        std::clamp<std::int64_t>(size / least_slice, 1, std::min(2 * topology.nics_per_host(), 64U)));
    const Bytes share = round_up(divide_up(size, channels), alignment);
    for (std::uint32_t channel = 0; channel * share < size && ranks_ > 1; ++channel) {
      const Bytes own_share = std::min(share, size - channel * share);
      const RingSchedule& schedule = schedules_.emplace_back(ranks_, own_share, cluster.nccl.buffer);
      const auto nic_of = [&](std::int64_t rank) {
        return topology.nic_of(hosts[static_cast<std::size_t>(rank % ranks_ / gpus)],
                               channel % topology.nics_per_host());
      };
      const std::size_t first = edges_.size();
      for (std::int64_t rank = 0; rank < ranks_; ++rank) {
        edges_.push_back(
            {&schedule, rank, first + static_cast<std::size_t>((rank + 1) % ranks_), nic_of(rank), nic_of(rank + 1)});
        if (edges_.back().crosses_network()) {
          demands_.push_back({nic_of(rank), nic_of(rank + 1), bytes_sent(own_share)});
        }
      }
    }
  }

  std::vector<Demand> demands() const override { return demands_; }
  std::int64_t iterations() const override { return iterations_; }
  std::optional<CollectiveSize> collective() const override { return CollectiveSize{size_, bus_factor()}; }
  std::string describe() const override {
    return fmt::format("a ring of {} on {}", counted(static_cast<std::size_t>(ranks_), "rank"),
                       counted(schedules_.size(), "channel"));
  }
  std::optional<std::string> caveat() const override {
    if (gpus_ == 1) return std::nullopt;
    return "transfers between the GPUs of one host take no time, since NVLink and PCIe are not modelled";
  }

  void start(Network& network) override {
    network_ = &network;
    unfinished_ = edges_.size();
    for (Edge& edge : edges_) {
      if (!edge.crosses_network()) continue;
      edge.connection = network.connect({.from = edge.from,
                                         .to = edge.to,
                                         .splits_messages = splits_,
                                         .on_arrived = [this, &edge] { receive(edges_[edge.next]); },
                                         .on_acknowledged = [this, &edge] { acknowledge(edge); }});
    }
    for (Edge& edge : edges_) pump(edge);
    if (edges_.empty()) network.finish();
  }

 private:
  /// A rank in one channel, and its way to the next rank.
  struct Edge {
    const RingSchedule* schedule;
    std::int64_t rank;
    std::size_t next;
    NodeId from;
    NodeId to;
    Network::ConnectionId connection = 0;
    std::int64_t received = 0;
    std::int64_t sent = 0;
    std::int64_t acknowledged = 0;

    bool crosses_network() const { return from != to; }
  };

  double bus_factor() const { return 2 * static_cast<double>(ranks_ - 1) / static_cast<double>(ranks_); }
  Bytes bytes_sent(Bytes share) const {
    return std::llround(std::min(1e18, bus_factor() * static_cast<double>(share) * static_cast<double>(iterations_)));
  }
  std::int64_t slices(const Edge& edge) const { return edge.schedule->slices_per_iteration() * iterations_; }

  void pump(Edge& edge) {
    while (edge.sent < slices(edge) && edge.received >= edge.schedule->needs(edge.sent) &&
           edge.sent - edge.acknowledged < slices_outstanding) {
      const Bytes size = edge.schedule->size(edge.rank, edge.sent++);
      if (edge.crosses_network()) {
        network_->send(edge.connection, size);
      } else {
        ++edge.acknowledged;
        network_->after({}, [this, &edge] { receive(edges_[edge.next]); });
      }
    }
  }

  void receive(Edge& edge) {
    if (++edge.received == slices(edge) && --unfinished_ == 0) network_->finish();
    pump(edge);
  }

  void acknowledge(Edge& edge) {
    ++edge.acknowledged;
    pump(edge);
  }

  std::int64_t ranks_;
  int gpus_;
  Bytes size_;
  std::int64_t iterations_;
  bool splits_;
  std::deque<RingSchedule> schedules_;
  std::vector<Edge> edges_;
  std::vector<Demand> demands_;
  std::size_t unfinished_ = 0;
  Network* network_ = nullptr;
};

class AllReduce : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    const int gpus = gpus_per_host_.value_or(cluster.host.gpus);
    if (gpus > cluster.host.gpus) {
      throw InputError("gpus_per_host", fmt::format("each host has only {} (host.gpus)", cluster.host.gpus));
    }
    return std::make_unique<RingTraffic>(cluster, placement_.choose(cluster, random), gpus, size_, iterations_);
  }

 private:
  Settings declare_own() override {
    return {
        setting::size("size", size_, "Each rank's buffer, as in nccl-tests.").at_least(1).required(),
        placement_.declare_hosts(),
        setting::count("gpus_per_host", gpus_per_host_, "Ranks on each host.").at_least(1).otherwise("all its GPUs"),
        placement_.declare_order(),
        setting::count("iterations", iterations_, "Repeats, back to back with no barrier; results are per iteration.")
            .within(1, 1'000'000),
    };
  }

  Bytes size_ = 0;
  Placement placement_;
  std::optional<int> gpus_per_host_;
  std::int64_t iterations_ = 1;
};

}  // namespace

std::shared_ptr<Job> make_all_reduce_job() { return std::make_shared<AllReduce>(); }

}  // namespace fabricsim
