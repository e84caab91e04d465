// A training job as a graph. A worker is one tensor-parallel group, whose GPUs compute in step. In the other groups
// each of its GPUs has a communicator of its own.

#include "workload/training/step_graph.hpp"

#include <map>

#include "workload/graph/graph_traffic.hpp"

namespace fabricsim {
namespace {

Activity activity_of(ParallelGroup group) {
  using enum Activity;
  return std::array{tp, cp, ep, dp, dp, pp, pp}.at(static_cast<std::size_t>(group));
}

std::uint32_t inbox_of(ParallelGroup group) { return group == ParallelGroup::forward ? 0 : 1; }

class StepGraphBuilder {
 public:
  StepGraphBuilder(const Cluster& cluster, const Grid& grid, const std::vector<StepTemplate>& stages)
      : cluster_(cluster), grid_(grid), stages_(stages) {}

  Graph build(const std::vector<GpuId>& gpus) {
    graph_.inbox_names = {"activations from the stage before", "gradients from the stage after"};
    add_workers(gpus);
    for (std::size_t group = 0; group < parallel_groups; ++group) add_groups(static_cast<ParallelGroup>(group));
    return std::move(graph_);
  }

 private:
  Grid::Position position_of(Graph::WorkerId id) const { return grid_.position_of(graph_.workers[id].first_rank); }

  void add_workers(const std::vector<GpuId>& gpus) {
    // ranks.csv shows the first worker of each stage, or of every few.
    constexpr std::int64_t most_recorded = 16;
    const std::int64_t stride = divide_up(grid_.size().pp, most_recorded);
    worker_at_.resize(gpus.size());
    for (Rank rank = 0; rank < gpus.size(); ++rank) {
      Grid::Position at = grid_.position_of(rank);
      if (at.tp > 0) continue;
      worker_at_[rank] = static_cast<Graph::WorkerId>(graph_.workers.size());
      graph_.streams.push_back(
          {worker_at_[rank], static_cast<std::uint32_t>(at.pp), at.cp == 0 && at.dp == 0 && at.pp % stride == 0});
      Graph::Worker& worker = graph_.workers.emplace_back(Graph::Worker{
          .first_rank = rank, .groups = std::vector(parallel_groups, Graph::none), .first_inbox = graph_.inboxes});
      graph_.inboxes += static_cast<std::uint32_t>(graph_.inbox_names.size());
      for (; at.tp < grid_.size().tp; ++at.tp) worker.gpus.push_back(gpus[grid_.rank_at(at)]);
    }
  }

  /// What the members of one such group have in common.
  std::array<std::int64_t, 3> common_to(ParallelGroup group, const Grid::Position& at) const {
    if (group == ParallelGroup::cp) return {at.pp, at.dp, 0};
    if (group == ParallelGroup::ep) return {at.pp, at.dp / grid_.ep(), at.cp};
    return {at.pp, group == ParallelGroup::expert_dp ? at.dp % grid_.ep() : 0, 0};
  }

  void add_groups(ParallelGroup group) {
    std::map<std::array<std::int64_t, 3>, std::vector<Graph::WorkerId>> shared;
    for (Graph::WorkerId id = 0; id < graph_.workers.size(); ++id) {
      if (stages_[position_of(id).pp].operations(group).empty()) continue;
      if (group == ParallelGroup::tp) {
        add_group(group, {id}, {graph_.workers[id].gpus});
      } else if (activity_of(group) == Activity::pp) {
        add_pipeline_group(group, id);
      } else {
        shared[common_to(group, position_of(id))].push_back(id);
      }
    }
    for (const std::vector<Graph::WorkerId>& members : std::views::values(shared)) {
      std::vector<std::vector<GpuId>> communicators(grid_.size().tp);
      for (const Graph::WorkerId id : members) {
        for (std::size_t tp = 0; tp < communicators.size(); ++tp) {
          communicators[tp].push_back(graph_.workers[id].gpus[tp]);
        }
      }
      add_group(group, members, communicators);
    }
  }

  /// In the communicator, each GPU stands just before the one that it sends to.
  void add_pipeline_group(ParallelGroup group, Graph::WorkerId id) {
    Grid::Position at = position_of(id);
    at.pp = (at.pp + (group == ParallelGroup::forward ? 1 : grid_.size().pp - 1)) % grid_.size().pp;
    const Graph::Worker& receiver = graph_.workers[worker_at_[grid_.rank_at(at)]];
    std::vector<GpuId> pairs;
    for (std::size_t tp = 0; tp < receiver.gpus.size(); ++tp) {
      pairs.insert(pairs.end(), {graph_.workers[id].gpus[tp], receiver.gpus[tp]});
    }
    add_group(group, {id}, {pairs}, receiver.first_inbox + inbox_of(group));
  }

  void add_group(ParallelGroup group, const std::vector<Graph::WorkerId>& members,
                 const std::vector<std::vector<GpuId>>& communicators, std::uint32_t inbox = Graph::none) {
    const bool only_sends = group == ParallelGroup::ep || activity_of(group) == Activity::pp;
    const NcclSettings settings = only_sends ? cluster_.nccl.for_sends() : cluster_.nccl;
    const Graph::GroupId id =
        graph_.add_group({.members = members,
                          .operations = stages_[position_of(members.front()).pp].operations(group),
                          .activity = activity_of(group),
                          .inbox = inbox,
                          .repeats_times = group == ParallelGroup::tp},
                         communicators, cluster_.servers, settings);
    for (const Graph::WorkerId member : members) graph_.workers[member].groups[static_cast<std::size_t>(group)] = id;
  }

  const Cluster& cluster_;
  const Grid& grid_;
  const std::vector<StepTemplate>& stages_;
  Graph graph_;
  std::vector<Graph::WorkerId> worker_at_;  ///< By first rank.
};

}  // namespace

void StepTemplate::compute(double seconds) {
  if (seconds <= 0) return;
  if (nodes_.empty() || !std::holds_alternative<node::Compute>(nodes_.back())) nodes_.emplace_back(node::Compute{});
  Time& work = std::get<node::Compute>(nodes_.back()).work;
  work += std::min(from_seconds(seconds), never - work);
}

StepTemplate::Ticket StepTemplate::launch(ParallelGroup group, Collective collective, double bytes) {
  if (bytes <= 0) return 0;
  const Bytes size = std::llround(std::ceil(bytes));
  if (collective != Collective::send_recv) return launch(group, {collective, size});
  return launch(group,
                {collective, size, 0, [size](Rank sender, Rank /*receiver*/) { return sender % 2 == 0 ? size : 0; }});
}

StepTemplate::Ticket StepTemplate::launch(ParallelGroup group, const Request& request) {
  std::vector<Request>& operations = operations_.at(static_cast<std::size_t>(group));
  const auto is_same = [&](const Request& each) {
    return each.collective == request.collective && each.size == request.size && each.share_name == request.share_name;
  };
  const auto operation = static_cast<std::uint32_t>(std::ranges::find_if(operations, is_same) - operations.begin());
  if (operation == operations.size()) operations.push_back(request);
  nodes_.emplace_back(node::Launch{static_cast<std::uint32_t>(group), operation});
  return ++launched_.at(static_cast<std::size_t>(group));
}

void StepTemplate::wait(ParallelGroup group, Ticket ticket) {
  if (ticket == 0) return;
  const auto spared = static_cast<std::uint32_t>(launched_.at(static_cast<std::size_t>(group)) - ticket);
  nodes_.emplace_back(node::Wait{static_cast<std::uint32_t>(group), spared});
}

void StepTemplate::receive(ParallelGroup group) { nodes_.emplace_back(node::Receive{inbox_of(group)}); }

Time StepTemplate::compute_time() const {
  Time total{};
  for (const Graph::Node& each : nodes_) {
    if (const auto* const compute = std::get_if<node::Compute>(&each)) total += std::min(compute->work, never - total);
  }
  return total;
}

std::unique_ptr<Traffic> make_training_traffic(const Cluster& cluster, const Grid& grid,
                                               std::vector<StepTemplate> stages, Traffic::Facts facts) {
  Graph graph = StepGraphBuilder(cluster, grid, stages).build(facts.gpus);
  for (StepTemplate& stage : stages) graph.templates.push_back(stage.take_nodes());
  // Every step ends with all the ranks agreeing on the gradients' norm, so they begin the next together.
  graph.steps = facts.training.value().steps;
  return make_graph_traffic(std::move(graph), std::move(facts));
}

}  // namespace fabricsim
