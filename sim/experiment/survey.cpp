// What an experiment's jobs will ask of the network, found without running them.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "experiment/experiment.hpp"
#include "flow/thresholds.hpp"

namespace fabricsim {
namespace {

class WorkloadCounter {
 public:
  explicit WorkloadCounter(const Experiment& experiment)
      : experiment_(experiment), into_(experiment.topology().nics()), out_of_(experiment.topology().nics()) {}

  void add(const Experiment::JobPlan& plan, const Traffic& traffic) {
    const std::vector<Traffic::Demand> demands = traffic.demands();
    total.jobs.push_back(plan.name + ": " + traffic.facts.description);
    for (const std::string& key : plan.job->idle_keys()) {
      total.caveats.push_back(fmt::format("jobs.{}.{} has no effect with the job's other settings", plan.name, key));
    }
    if (traffic.facts.training) add_training(plan, traffic);
    const double slice_hops = traffic.slice_hops();
    total.slice_hops += slice_hops;
    if (slice_hops == 0) {
      total.lone_flows += static_cast<double>(demands.size());
      for (const Traffic::Demand& demand : demands) add_size(plan, demand.bytes);
    }
    traffic.for_each_plan([&](const Plan& each, double times) { add_plan(plan, each, times); });
    if (demands.empty() && !traffic.facts.is_program && (experiment_.settings().host->is_plain() || slice_hops == 0)) {
      total.caveats.push_back(fmt::format("job '{}' sends nothing over the network", plan.name));
    }
    farthest_ = nullptr;
    for (const Traffic::Demand& demand : demands) add_connection(plan, demand);
    Workload::JobFacts& facts = total.job_facts.emplace_back(Workload::JobFacts{traffic.facts.gpus.size()});
    if (farthest_ != nullptr) {
      facts.longest_path = experiment_.provisioning().path(farthest_->from, farthest_->to, 1, plan.lane);
    }
    if (takes_reordering_for_loss(plan, demands)) total.reordered = plan.transport;
    for (const std::string& caveat : traffic.facts.caveats) {
      total.caveats.push_back(fmt::format("job '{}': {}", plan.name, caveat));
    }
  }

  Workload total;

 private:
  void add_size(const Experiment::JobPlan& job, Bytes size) {
    octaves_ |= std::bit_floor(static_cast<std::uint64_t>(divide_up(size, job.transport->framing().mtu)));
    total.size_octaves = std::popcount(octaves_);
    total.octave_packets = static_cast<double>(octaves_);
  }

  void add_plan(const Experiment::JobPlan& job, const Plan& plan, double times) {
    total.collectives += times;
    for (const std::string& caveat : plan.caveats) {
      if (std::ranges::count(total.caveats, caveat) == 0) total.caveats.push_back(caveat);
    }
    double slice_hops = 0;
    double least = 0;
    for (const Phase& phase : plan.phases) {
      total.plan_hops += static_cast<double>(phase.hops.size());
      total.hop_runs += times * static_cast<double>(phase.hops.size());
      for (const Pipeline& pipeline : phase.pipelines) {
        const auto hops = static_cast<double>(phase.hops_of(pipeline).size());
        const std::int64_t slices = pipeline.schedule.slices();
        const auto fewest = static_cast<double>(std::min(slices, threshold::least_slices_followed));
        least += hops * fewest;
        slice_hops += hops * (hops == 1 ? fewest : static_cast<double>(slices));
        add_size(job, pipeline.schedule.largest(0));
      }
    }
    total.slice_hops_followed += std::max(least, std::min<double>(slice_hops, threshold::most_slice_hops_without_loss));
  }

  void add_training(const Experiment::JobPlan& plan, const Traffic& traffic) {
    total.has_training = true;
    const auto is_taken = [&](GpuId gpu) { return !computing_.insert(gpu).second; };
    if (std::ranges::count_if(traffic.facts.gpus, is_taken) == 0 || plan.after) return;
    total.caveats.push_back(
        fmt::format("job '{}' shares GPUs with another training job, yet each computes at their full speed; give each "
                    "its own `hosts`",
                    plan.name));
  }

  /// The first connection that has a choice of routes stands for all.
  bool takes_reordering_for_loss(const Experiment::JobPlan& plan, const std::vector<Traffic::Demand>& demands) const {
    const Provisioning& fabric = experiment_.provisioning();
    if (!fabric.spreads_packets(*plan.transport, plan.lane)) return false;
    for (const Traffic::Demand& demand : demands) {
      const PathFacts route = fabric.path(demand.from, demand.to, 1, plan.lane);
      if (route.branches) return !plan.transport->tolerates_reordering(route);
    }
    return false;
  }

  void add_connection(const Experiment::JobPlan& plan, const Traffic::Demand& demand) {
    const Provisioning& fabric = experiment_.provisioning();
    const std::vector<PortId> route = fabric.routes().route(demand.from, demand.to);
    const auto links = static_cast<double>(route.size());
    if (links == 0) {
      throw InputError(join_keys("jobs." + plan.name, demand.key),
                       fmt::format("{} is unreachable from {}: no route of switches joins them",
                                   fabric.topology().name(demand.to), fabric.topology().name(demand.from)));
    }
    Time delay{};
    for (const PortId id : route) delay += fabric.topology().port(id).delay;
    if (farthest_ == nullptr || delay > longest_delay_) std::tie(farthest_, longest_delay_) = std::pair(&demand, delay);
    const auto packets = static_cast<double>(divide_up(demand.bytes, plan.transport->framing().mtu));
    total.bytes += static_cast<double>(demand.bytes);
    ++total.connections;
    total.qps += plan.transport->qps();
    total.packets += packets;
    total.link_crossings += links * packets * (1 + 1.0 / plan.transport->ack_every());
    total.fan_in = std::max(total.fan_in, ++into_[demand.to]);
    total.fan_out = std::max(total.fan_out, ++out_of_[demand.from]);
    // Among equals, one that has a choice of routes is preferred. Each costs a search, so only a few are tried.
    constexpr int most_equals = 64;
    if (demand.bytes < largest_) return;
    if (demand.bytes == largest_ && (largest_ == 0 || total.main_path.branches || ++equals_ > most_equals)) return;
    largest_ = demand.bytes;
    total.main_transport = plan.transport;
    total.main_path = fabric.path(demand.from, demand.to, 1, plan.lane);
  }

  const Experiment& experiment_;
  std::set<GpuId> computing_;
  std::vector<double> into_;  ///< Connections, by NIC.
  std::vector<double> out_of_;
  const Traffic::Demand* farthest_ = nullptr;  ///< Of the job that is being added.
  Time longest_delay_{};
  Bytes largest_ = 0;
  int equals_ = 0;
  std::uint64_t octaves_ = 0;
};

}  // namespace

Workload Experiment::survey(std::uint64_t seed) const {
  const std::vector<std::unique_ptr<Traffic>> traffic = lay_out(seed);
  WorkloadCounter counter(*this);
  for (const JobPlan& plan : jobs_) counter.add(plan, *traffic[plan.index]);
  return std::move(counter.total);
}

}  // namespace fabricsim
