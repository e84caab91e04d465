#include "sampling/segments.hpp"

#include <numeric>

#include "sampling/thresholds.hpp"

namespace fabricsim {

Segments::Segments(const Plan& plan, double times, double played_share) : phases_(std::ssize(plan.phases)) {
  const Schedule schedule = std::ranges::min(plan.phases.front().pipelines, {}, [](const Pipeline& each) {
                              return each.schedule.slices();
                            }).schedule;
  const auto as_many_as = [](double wanted, std::int64_t most) {
    return std::max<std::int64_t>(1, std::llround(std::min(std::ceil(wanted), static_cast<double>(most))));
  };
  // Phases differ from each other, so only the cost can be a reason to let one stand for another.
  const std::int64_t steady =
      phases_ > 1 ? 1
                  : as_many_as(threshold::segments_wanted / times,
                               schedule.slices() / std::max(schedule.round(), threshold::slices_per_steady_segment));
  const std::int64_t affordable =
      played_share >= 1
          ? 1
          : as_many_as(threshold::segments_per_allowance / (times * played_share),
                       phases_ * std::max<std::int64_t>(1, schedule.slices() / threshold::least_slices_per_segment));
  are_short_ =
      !plan.is_chain && affordable > steady && (phases_ > 1 || schedule.slices() / affordable < schedule.round());
  // A chain would have to fill again after each skip, which may take longer than all its sending.
  work_.resize(plan.is_chain ? 1 : std::max(steady, affordable));
  if (phases_ == 1 && size() > 1) channels_ = plan.phases.front().pipelines.size();

  for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
    for (const Pipeline& pipeline : plan.phases[phase].pipelines) {
      const std::int64_t blocks = pipeline.end_block - pipeline.first_block;
      for (std::int64_t slice = 0; slice < pipeline.schedule.slices(); ++slice) {
        work_[of(phase, pipeline, slice)] +=
            static_cast<double>(blocks * std::max<Bytes>(1, pipeline.schedule.largest(slice)));
      }
    }
  }
  const double total = std::reduce(work_.begin(), work_.end());
  for (double& work : work_) work /= total;
}

bool Segments::hide_launch() const { return are_short_ && size() >= threshold::segments_hiding_launch; }

std::size_t Segments::of(std::size_t phase, const Pipeline& pipeline, std::int64_t slice) const {
  const std::int64_t slices = pipeline.schedule.slices();
  return std::ssize(work_) * (static_cast<std::int64_t>(phase) * slices + slice) / (phases_ * slices);
}

std::int64_t Segments::first_slice(std::size_t phase, const Pipeline& pipeline, std::size_t segment) const {
  const std::int64_t slices = pipeline.schedule.slices();
  const std::int64_t overall = divide_up(static_cast<std::int64_t>(segment) * phases_ * slices, std::ssize(work_));
  return std::clamp<std::int64_t>(overall - static_cast<std::int64_t>(phase) * slices, 0, slices);
}

PlanVolume::PlanVolume(const Plan& plan) {
  for (const Phase& phase : plan.phases) {
    for (const Pipeline& pipeline : phase.pipelines) {
      largest_slice = std::max(largest_slice, pipeline.schedule.largest(0));
      copies += pipeline.schedule.slices() * (pipeline.end_block - pipeline.first_block);
      for (const std::uint32_t index : phase.hops_of(pipeline)) {
        const Bytes volume = phase.volume(pipeline, phase.hops[index]);
        moved += volume;
        if (phase.hops[index].crosses_network()) sent += volume;
      }
    }
  }
}

}  // namespace fabricsim
