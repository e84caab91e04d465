// One collective, repeated as nccl-tests repeats it.

#include <fmt/core.h>

#include <map>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workload/nccl/algorithms.hpp"
#include "workload/nccl/operation.hpp"
#include "workload/placement.hpp"

namespace fabricsim {
namespace {

class CollectiveTraffic : public Traffic {
 public:
  CollectiveTraffic(const ServerModel& servers, const NcclSettings& settings, std::vector<GpuId> gpus,
                    const Request& request, std::int64_t iterations)
      : nccl_(servers, settings), gpus_(std::move(gpus)), request_(request), iterations_(iterations) {
    Communicator group(servers, settings, gpus_, nccl_.connections());
    plan_ = plan_collective(group, request);
    shares_hosts_ = group.nodes().size() < group.size();
    nccl_.expect(plan_, static_cast<double>(iterations));
  }

  std::vector<Demand> demands() const override { return nccl_.demands(); }
  double handovers() const override { return nccl_.handovers(); }
  std::int64_t iterations() const override { return iterations_; }
  std::optional<CollectiveSize> collective() const override {
    return CollectiveSize{request_.size, bus_factor(request_.collective, plan_.ranks), plan_.method};
  }
  std::vector<GpuId> gpus() const override { return gpus_; }
  std::string describe() const override {
    return fmt::format("{} with protocol {}, {} on {}", name_of(plan_.method.algorithm), name_of(plan_.method.protocol),
                       counted(plan_.ranks, "rank"),
                       counted(static_cast<std::size_t>(plan_.method.channels), "channel"));
  }
  std::optional<std::string> caveat() const override {
    if (!shares_hosts_ || !nccl_.servers().host().is_plain()) return std::nullopt;
    return "transfers between the GPUs of a plain host take no time; `host: h100` and the like have NVLink and PCIe";
  }

  void start(Network& network) override {
    nccl_.connect(network);
    for (Rank rank = 0; rank < plan_.ranks; ++rank) join(rank, 0);
  }

 private:
  struct Iteration {
    std::shared_ptr<Operation> operation;
    Rank joined = 0;
  };

  void join(Rank rank, std::int64_t number) {
    if (number == iterations_) {
      if (++finished_ == plan_.ranks) nccl_.network().finish();
      return;
    }
    Iteration& iteration = open_[number];
    if (!iteration.operation) {
      iteration.operation = nccl_.begin(plan_, [this, number](Rank done) { join(done, number + 1); });
    }
    iteration.operation->join(rank);
    if (++iteration.joined == plan_.ranks) open_.erase(number);
  }

  Nccl nccl_;
  std::vector<GpuId> gpus_;
  Request request_;
  std::int64_t iterations_;
  Plan plan_{};
  bool shares_hosts_ = false;
  std::map<std::int64_t, Iteration> open_;  ///< Those that some rank has yet to join.
  Rank finished_ = 0;
};

class CollectiveJob : public Job {
 public:
  std::unique_ptr<Traffic> lay_out(Cluster& cluster, Random random) const override {
    std::vector<GpuId> gpus = choose_gpus(cluster, random);
    if (root_ >= gpus.size()) throw InputError("root", fmt::format("the ranks are 0 to {}", gpus.size() - 1));
    Request request{collective(), size_, root_};
    if (hot_ranks_ || hot_share_) request.share = uneven_shares(static_cast<Rank>(gpus.size()));

    NcclSettings settings = cluster.nccl;
    // `ring` is what scenarios commonly fix for all their jobs; sends and receives have no algorithm for it to replace.
    if (is_direct(collective()) && settings.algorithm == Algorithm::ring) settings.algorithm = Algorithm::direct;
    settings.algorithm = algorithm_.value_or(settings.algorithm);
    settings.protocol = protocol_.value_or(settings.protocol);
    return std::make_unique<CollectiveTraffic>(cluster.servers, settings, std::move(gpus), request, iterations_);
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
        setting::count("iterations", iterations_, "Repeats, back to back; results are per iteration.")
            .within(1, 1'000'000),
        setting::word("algorithm", algorithm_, algorithm_names, "For this job alone.").otherwise("nccl.algorithm"),
        setting::word("protocol", protocol_, protocol_names, "For this job alone.").otherwise("nccl.protocol"),
    };
    if (collective() == Collective::broadcast) own.push_back(setting::count("root", root_, "The rank that sends."));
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
