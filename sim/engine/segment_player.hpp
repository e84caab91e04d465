#pragma once

#include "engine/collectives.hpp"
#include "sampling/leads.hpp"
#include "sampling/segments.hpp"

namespace fabricsim {

/// Follows a plan that runs slice by slice from the start of one of its segments.
class SegmentPlayer : public SliceObserver {
 public:
  struct Hooks {
    std::function<void()> on_copied;
    std::function<void(PeerConnectionId, Bytes)> on_sent;
  };

  SegmentPlayer(const Plan& plan, const Segments& segments, std::size_t first, Leads leads, Hooks hooks)
      : plan_(plan),
        segments_(segments),
        first_(first),
        first_leads_(std::move(leads)),
        hooks_(std::move(hooks)),
        copies_left_(segments.size()),
        copied_(segments.channels()) {
    for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
      for (const Pipeline& pipeline : plan.phases[phase].pipelines) {
        std::int64_t from = start_of(phase, pipeline, first);
        copied_[channel_of(pipeline)] = from * blocks_in(pipeline);
        for (std::size_t segment = first; segment < segments.size(); ++segment) {
          const std::int64_t end = std::max(from, segments.first_slice(phase, pipeline, segment + 1));
          copies_left_[segment] += (end - std::exchange(from, end)) * blocks_in(pipeline);
        }
      }
    }
  }

  std::int64_t first_slice(std::size_t phase, const Pipeline& pipeline) const override {
    return start_of(phase, pipeline, first_);
  }
  bool is_too_far_ahead(std::size_t phase, const Pipeline& pipeline, std::int64_t slice) const override {
    return last_allowed_ < segments_.size() && slice >= start_of(phase, pipeline, last_allowed_ + 1);
  }
  void on_copied(std::size_t phase, const Pipeline& pipeline, std::int64_t slice) override {
    if (has_stopped) return;
    --copies_left_[segments_.of(phase, pipeline, slice)];
    ++copied_[channel_of(pipeline)];
    hooks_.on_copied();
  }
  void on_sent(PeerConnectionId connection, Bytes size) override { hooks_.on_sent(connection, size); }

  /// Thread blocks wait at the end of this segment, plus their lead, until a later one is allowed.
  void allow_up_to(std::size_t segment) {
    last_allowed_ = segment;
    for (const auto& go_on : std::exchange(waiting, {})) go_on();
  }
  bool has_played(std::size_t segment) const { return copies_left_[segment] == 0; }
  Leads leads() const {
    std::vector<double> done(copied_.size());
    for (const Pipeline& pipeline : plan_.phases.front().pipelines) {
      done[channel_of(pipeline)] = static_cast<double>(copied_[channel_of(pipeline)]) /
                                   static_cast<double>(blocks_in(pipeline) * pipeline.schedule.slices());
    }
    return Leads::of(std::move(done));
  }

 private:
  static std::int64_t blocks_in(const Pipeline& pipeline) { return pipeline.end_block - pipeline.first_block; }
  std::size_t channel_of(const Pipeline& pipeline) const {
    return segments_.channels() == 1 ? 0 : &pipeline - plan_.phases.front().pipelines.data();
  }
  std::int64_t start_of(std::size_t phase, const Pipeline& pipeline, std::size_t segment) const {
    const std::int64_t slices = pipeline.schedule.slices();
    const std::int64_t lead = std::llround(first_leads_[channel_of(pipeline)] * static_cast<double>(slices));
    return std::min(slices, segments_.first_slice(phase, pipeline, segment) + lead);
  }

  const Plan& plan_;
  const Segments& segments_;
  std::size_t first_;
  std::size_t last_allowed_ = segments_.size();
  Leads first_leads_;
  Hooks hooks_;
  std::vector<std::int64_t> copies_left_;  ///< By segment.
  std::vector<std::int64_t> copied_;       ///< By channel.
};

}  // namespace fabricsim
