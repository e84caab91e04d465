#pragma once

#include "workload/graph/graph.hpp"
#include "workload/job.hpp"
#include "workload/training/grid.hpp"

namespace fabricsim {

/// The groups that a training worker belongs to. The last two send to the next pipeline stage and to the one before.
enum class ParallelGroup : std::uint8_t { tp, cp, ep, dp, expert_dp, forward, backward };
inline constexpr std::size_t parallel_groups = 7;

/// One step, as every worker of one pipeline stage runs it.
class StepTemplate {
 public:
  /// An operation's place among those of its group, counted from 1. 0 stands for none.
  using Ticket = std::int64_t;

  void compute(double seconds);
  /// Launches nothing if there are no bytes.
  Ticket launch(ParallelGroup group, Collective collective, double bytes);
  /// Requests of one kind, size and `share_name` are taken to be the same.
  Ticket launch(ParallelGroup group, const Request& request);
  void wait(ParallelGroup group, Ticket ticket);
  void wait_for_all(ParallelGroup group) { wait(group, launched_.at(static_cast<std::size_t>(group))); }
  /// What the neighbouring stage next sends on this group.
  void receive(ParallelGroup group);

  Time compute_time() const;
  const std::vector<Request>& operations(ParallelGroup group) const {
    return operations_.at(static_cast<std::size_t>(group));
  }
  std::vector<Graph::Node> take_nodes() { return std::move(nodes_); }

 private:
  std::vector<Graph::Node> nodes_;
  std::array<std::vector<Request>, parallel_groups> operations_;
  std::array<Ticket, parallel_groups> launched_{};
};

/// Runs each stage's template on its GPUs, for the steps that `facts.training` gives. Throws InputError.
std::unique_ptr<Traffic> make_training_traffic(const Cluster& cluster, const Grid& grid,
                                               std::vector<StepTemplate> stages, Traffic::Facts facts);

}  // namespace fabricsim
