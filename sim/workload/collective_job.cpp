// One collective, repeated as nccl-tests repeats it.

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/graph/graph_traffic.hpp"
#include "workload/placement.hpp"
#include "workload/repeated_collective.hpp"

namespace fabricsim {
namespace {

class CollectiveJob : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    const std::vector<GpuId> gpus = choose_gpus(cluster, random);
    if (const int most = gpus_per_host_.value_or(cluster.servers.host().gpus); gpus_per_thread_ > most) {
      throw InputError("gpus_per_thread", fmt::format("a host has only {}", counted(most, "rank")));
    }
    if (root_ >= gpus.size()) throw InputError("root", fmt::format("the ranks are 0 to {}", gpus.size() - 1));
    Request request{collective(), size_, root_};
    if (hot_ranks_ || hot_share_) request.share = uneven_shares(static_cast<Rank>(gpus.size()));

    NcclSettings settings = is_direct(collective()) ? cluster.nccl.for_sends() : cluster.nccl;
    settings.algorithm = algorithm_.value_or(settings.algorithm);
    settings.protocol = protocol_.value_or(settings.protocol);
    // The thread queues the next kernels while these run, so its time shows only when they are shorter.
    const Time enqueueing = gpus_per_thread_ > 1 ? gpus_per_thread_ * cluster.servers.host().enqueue : Time{};
    Graph graph = repeat_collective(cluster.servers, settings, gpus, request, iterations_, enqueueing);
    const Method method = graph.groups.front().plans.front().front().method;
    return make_graph_traffic(
        std::move(graph), {.description = fmt::format("{} with protocol {}, {} on {}", name_of(method.algorithm),
                                                      name_of(method.protocol), counted(gpus.size(), "rank"),
                                                      counted(static_cast<std::size_t>(method.channels), "channel")),
                           .caveats = doubts_about_plain_hosts(cluster.servers, gpus),
                           .gpus = gpus,
                           .collective = {{size_, bus_factor(collective(), gpus.size()), method}}});
  }

 private:
  Collective collective() const {
    return static_cast<Collective>(std::ranges::find(collective_names, kind) - collective_names.begin());
  }

  Settings declare_own() override {
    Settings own{
        setting::size("size", size_, "As nccl-tests defines it: the larger of a rank's input and output.")
            .at_least(1)
            .required(),
        placement_.declare_hosts(),
        setting::count("gpus_per_host", gpus_per_host_, "Ranks on each host.").at_least(1).otherwise("all its GPUs"),
        placement_.declare_order(),
        setting::texts("ranks", ranks_, "In place of the three above: the GPUs, in order.").otherwise("by `hosts`"),
        setting::count("gpus_per_thread", gpus_per_thread_,
                       "nccl-tests' -g: one CPU thread launches so many GPUs' kernels, one after the other.")
            .within(1, 128),
        setting::count("iterations", iterations_, "Repeats, back to back; results are per iteration.")
            .within(1, 1'000'000),
        setting::word("algorithm", algorithm_, algorithm_names, "For this job alone.").otherwise("nccl.algorithm"),
        setting::word("protocol", protocol_, protocol_names, "For this job alone.").otherwise("nccl.protocol"),
    };
    if (is_rooted(collective())) own.push_back(setting::count("root", root_, "The rank that sends, or gets the sum."));
    if (collective() != Collective::all_to_all) return own;
    return own + Settings{
                     setting::count("hot_ranks", hot_ranks_, "The first so many ranks hold popular experts.")
                         .at_least(1)
                         .otherwise("1, with `hot_share`"),
                     setting::fraction("hot_share", hot_share_, "The share of each rank's buffer that goes to them.")
                         .otherwise("traffic is even"),
                 };
  }

  std::vector<GpuId> choose_gpus(Cluster& cluster, Random& random) const {
    if (ranks_.empty()) return placement_.choose_gpus(cluster, random, gpus_per_host_);
    if (!placement_.hosts.empty() || gpus_per_host_ || placement_.order != Placement::Order::packed) {
      throw InputError("ranks", "this lists the GPUs in order, so leave out `hosts`, `gpus_per_host` and `placement`");
    }
    std::vector<GpuId> gpus = under_key("ranks", [&] { return cluster.places.gpus(ranks_); });
    if (gpus.empty()) throw InputError("ranks", "this names no GPU");
    for (const GpuId gpu : gpus) cluster.taken[cluster.servers.host_of(gpu)] = true;
    return gpus;
  }

  std::function<Bytes(Rank, Rank)> uneven_shares(Rank ranks) const {
    const Rank hot = hot_ranks_.value_or(1);
    if (!hot_share_) throw InputError("hot_ranks", "this needs `hot_share`");
    if (hot >= ranks) throw InputError("hot_ranks", fmt::format("this must be fewer than the job's {}", ranks));
    const Bytes to_hot = std::llround(static_cast<double>(size_) * *hot_share_ / hot);
    const Bytes to_others = std::llround(static_cast<double>(size_) * (1 - *hot_share_) / (ranks - hot));
    return [=](Rank /*sender*/, Rank receiver) { return receiver < hot ? to_hot : to_others; };
  }

  Bytes size_ = 0;
  Placement placement_;
  std::optional<int> gpus_per_host_;
  Place ranks_;
  int gpus_per_thread_ = 1;
  std::int64_t iterations_ = 1;
  std::optional<Algorithm> algorithm_;
  std::optional<Protocol> protocol_;
  Rank root_ = 0;
  std::optional<Rank> hot_ranks_;
  std::optional<double> hot_share_;
};

}  // namespace

std::shared_ptr<Job> make_collective_job() { return std::make_shared<CollectiveJob>(); }

}  // namespace fabricsim
