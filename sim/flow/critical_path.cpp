#include "flow/critical_path.hpp"

namespace fabricsim {

CriticalPath::Outcome CriticalPath::follow(const Phase& phase, const Pipeline& pipeline, std::span<HopTiming> timings,
                                           std::int64_t most_slices, Random& random) {
  phase_ = &phase;
  pipeline_ = &pipeline;
  timings_ = timings;
  random_ = &random;
  rules_.emplace(host_, pipeline);
  first_hop_ = phase.blocks[pipeline.first_block].first_output;
  done_.assign(pipeline.end_block - pipeline.first_block, {});
  hops_.assign(timings.size(), {});
  outcome_ = {};

  const Schedule& schedule = pipeline.schedule;
  slices_ = schedule.slices();
  const bool is_whole = slices_ <= most_slices;
  const std::int64_t followed = is_whole ? slices_ : most_slices;
  double total = is_whole ? 0 : static_cast<double>(schedule.total(0));
  for (std::int64_t slice = 0; is_whole && slice < slices_; ++slice) {
    total += static_cast<double>(schedule.largest(slice));
  }
  const double average = total / static_cast<double>(slices_);

  double halfway = 0;
  for (std::int64_t slice = 0; slice < followed; ++slice) {
    const double size = is_whole ? static_cast<double>(schedule.largest(slice)) : average;
    const Turn turn{slice, rules_->prerequisites(slice), size, average > 0 ? size / average : 1};
    for (std::uint32_t block = pipeline.first_block; block < pipeline.end_block; ++block) copy_slice(block, turn);
    if (outcome_.failed_hop) return outcome_;
    if (slice == 0) note_starts();
    if (!is_whole && slice + 1 == followed / 2) halfway = latest_and_mean(slice).first;
  }
  const auto [latest, mean] = latest_and_mean(followed - 1);
  double rest = 0;
  if (!is_whole) {
    // The slowest hop shows in the latest block's pace. A ring's delays add up all the way round, which shows in the
    // mean.
    outcome_.share_followed = static_cast<double>(followed) / static_cast<double>(slices_);
    rest = (latest - halfway) * 2 * (1 / outcome_.share_followed - 1);
    if (schedule.lag() > 0) rest = std::max(rest, mean / outcome_.share_followed - latest);
  }
  rest += rules_->last_copy_seconds();
  outcome_.seconds = latest + rest;
  note_finishes(followed - 1, rest);
  return outcome_;
}

/// A sender waits for its receiver before it posts, but writes over NVLink at once.
void CriticalPath::note_starts() {
  for (std::uint32_t block = pipeline_->first_block; block < pipeline_->end_block; ++block) {
    double& needed = needed_[phase_->blocks[block].rank];
    if (phase_->inputs_of(block).empty()) needed = 0;
    for (const std::uint32_t index : phase_->inputs_of(block)) {
      const Hop& hop = phase_->hops[index];
      const History& times =
          hop.crosses_network() ? done_[hop.from - pipeline_->first_block] : hops_[index - first_hop_].arrived;
      needed = std::min(needed, times.times.front());
    }
  }
}

double CriticalPath::longest_part() const {
  double longest = 0;
  for (std::size_t rank = 0; rank < finished_.size(); ++rank) {
    longest = std::max(longest, finished_[rank] - needed_[rank]);
  }
  return longest;
}

void CriticalPath::note_finishes(std::int64_t slice, double rest) {
  for (std::uint32_t block = pipeline_->first_block; block < pipeline_->end_block; ++block) {
    double& finished = finished_[phase_->blocks[block].rank];
    finished = std::max(finished, done_[block - pipeline_->first_block][slice] + rest);
    for (const std::uint32_t hop : phase_->inputs_of(block)) {
      finished = std::max(finished, hops_[hop - first_hop_].arrived[slice] + rest);
    }
  }
}

std::pair<double, double> CriticalPath::latest_and_mean(std::int64_t slice) {
  double latest = 0;
  double sum = 0;
  for (History& block : done_) latest = std::max(latest, block[slice]);
  for (HopState& hop : hops_) {
    latest = std::max(latest, hop.arrived[slice]);
    sum += hop.arrived[slice];
  }
  return {latest, sum / static_cast<double>(hops_.size())};
}

/// When the hop's receiver was done with so many slices, or had begun the phase.
double CriticalPath::consumed_at(const Hop& hop, std::int64_t count) {
  return count == 0 ? ready_[phase_->blocks[hop.to].rank] : done_[hop.to - pipeline_->first_block][count - 1];
}

[[gnu::flatten]] void CriticalPath::copy_slice(std::uint32_t block, const Turn& turn) {
  const std::int64_t slice = turn.slice;
  History& done = done_[block - pipeline_->first_block];
  double start = slice == 0 ? ready_[phase_->blocks[block].rank] : done[slice - 1];
  const auto arrival = [&](std::uint32_t hop, std::int64_t count) {
    return hops_[hop - first_hop_].arrived[count - 1];
  };
  SliceRules::visit_waits(
      *phase_, block, turn.needs,
      [&](std::uint32_t hop, std::int64_t count) { start = std::max(start, arrival(hop, count)); },
      [&](std::uint32_t hop, std::int64_t count) {
        start = std::max(start, arrival(hop, count) + timings_[hop - first_hop_].reply_latency);
      },
      [&](std::uint32_t hop, std::int64_t count) { start = std::max(start, consumed_at(phase_->hops[hop], count)); });

  const double copying = rules_->copy_seconds(phase_->blocks[block], turn.size);
  double end = start + copying;
  double transit = copying;
  for (const std::uint32_t index : phase_->outputs_of(block)) {
    if (phase_->hops[index].crosses_network()) continue;
    const HopTiming& timing = timings_[index - first_hop_];
    transit = std::max(transit, turn.scale * timing.qps.front().transit);
    end = std::max({end, start + transit, slice == 0 ? 0 : done[slice - 1] + turn.scale * timing.pace});
  }
  done[slice] = end;

  for (const std::uint32_t index : phase_->outputs_of(block)) {
    if (phase_->hops[index].crosses_network()) {
      transmit(index, end, copying, turn);
    } else {
      hops_[index - first_hop_].arrived[slice] = rules_->nvlink_arrival(end, copying);
    }
  }
}

void CriticalPath::transmit(std::uint32_t index, double ready, double copying, const Turn& turn) {
  HopTiming& timing = timings_[index - first_hop_];
  HopState& state = hops_[index - first_hop_];
  const std::int64_t qps = std::ssize(timing.qps);
  HopTiming::Qp& qp = timing.qps[state.next_qp];
  if (++state.next_qp == timing.qps.size()) state.next_qp = 0;
  const LossDelay loss_delay = qp.loss_sampler.draw(turn.slice + qps >= slices_, *random_);
  const double posted = std::max(ready, consumed_at(phase_->hops[index], turn.needs.consumed));
  const double in_turn =
      turn.slice == 0 ? posted + timing.cold_start + turn.scale * qp.transit : state.sent + turn.scale * timing.pace;
  state.sent = std::max(posted + turn.scale * qp.transit, in_turn) + loss_delay.blocking;
  // Slices on different QPs end together, unless the copying spaces them out.
  const std::int64_t beside =
      timing.together == 1 ? 0 : std::min(timing.together - turn.slice % timing.together, slices_ - turn.slice) - 1;
  const double sharing =
      static_cast<double>(beside) * std::max(0.0, turn.scale * std::min(timing.pace, qp.transit) - copying);
  state.arrived[turn.slice] =
      std::max(state.arrived[turn.slice - 1], state.sent + sharing + timing.latency + loss_delay.lateness);
  if (loss_delay.failure && (!outcome_.failed_hop || state.sent < outcome_.seconds)) {
    outcome_ = {state.sent, static_cast<double>(turn.slice + 1) / static_cast<double>(slices_), index,
                *loss_delay.failure};
  }
}

}  // namespace fabricsim
