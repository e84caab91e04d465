#pragma once

#include "workload/nccl/plan.hpp"

namespace fabricsim {

/// A plan, cut into parts of about equal work that are played or skipped one by one. Most plans are one segment.
class Segments {
 public:
  /// The plan runs so many `times`, of which `played_share` may be played.
  Segments(const Plan& plan, double times, double played_share);

  std::size_t size() const { return work_.size(); }
  /// The segment in which the thread blocks of this pipeline copy this slice.
  std::size_t of(std::size_t phase, const Pipeline& pipeline, std::int64_t slice) const;
  /// The pipeline's first slice in this segment or a later one.
  std::int64_t first_slice(std::size_t phase, const Pipeline& pipeline, std::size_t segment) const;
  /// Its share of the plan's bytes.
  double work(std::size_t segment) const { return work_[segment]; }
  /// The pipelines that can run ahead of each other from one segment to the next; 1 if that is not followed.
  std::size_t channels() const { return channels_; }
  /// Whether, to save time, they are too short to show the steady pace.
  bool are_short() const { return are_short_; }
  /// Whether the first can stand for the others, although it includes the launch.
  bool hide_launch() const;

 private:
  std::int64_t phases_;
  std::vector<double> work_;
  std::size_t channels_ = 1;
  bool are_short_ = false;
};

/// What one run of a plan moves.
struct PlanVolume {
  explicit PlanVolume(const Plan& plan);

  Bytes moved = 0;  ///< Inside the hosts too.
  Bytes sent = 0;   ///< Over the network.
  Bytes largest_slice = 0;
  std::int64_t copies = 0;
};

}  // namespace fabricsim
