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
  /// Its share of the plan's bytes.
  double work(std::size_t segment) const { return work_[segment]; }
  /// How many copies of a slice each has.
  const std::vector<std::int64_t>& copies() const { return copies_; }
  /// Whether, to save time, they are too short to show the steady pace.
  bool are_short() const { return are_short_; }

 private:
  std::int64_t phases_;
  std::vector<double> work_;
  std::vector<std::int64_t> copies_;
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
