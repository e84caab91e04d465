#pragma once

#include "workload/nccl/plan.hpp"

namespace fabricsim {

/// When NCCL's thread blocks and proxy threads may move a slice, and what that takes. The packet back end follows
/// these rules event by event, and flow fidelity as a recurrence.
class SliceRules {
 public:
  /// How many slices must have got so far before a given one can go on.
  struct Prerequisites {
    std::int64_t received;      ///< By its block, on every input.
    std::int64_t acknowledged;  ///< On each output over the network, which frees a slot of the sender's buffer.
    std::int64_t consumed;      ///< By each receiver, which frees a slot of its buffer.
  };

  SliceRules(const Host& host, const Pipeline& pipeline) : pipeline_(&pipeline) {
    if (host.is_plain()) return;
    const Host::ProtocolCost& cost = pipeline.protocol == Protocol::ll      ? host.ll
                                     : pipeline.protocol == Protocol::ll128 ? host.ll128
                                                                            : host.simple;
    seconds_per_byte_ = 8 / cost.block.bps;
    hop_ = cost.hop;
  }

  const Pipeline& pipeline() const { return *pipeline_; }

  Prerequisites prerequisites(std::int64_t slice) const {
    return {pipeline_->schedule.needs(slice), std::max<std::int64_t>(0, slice - pipeline_->window + 1),
            consumed_before(slice)};
  }

  /// A receiver is done with a slice when it has passed it on, which in a ring is a step later.
  std::int64_t consumed_before(std::int64_t slice) const {
    return slice < pipeline_->window ? 0 : slice - pipeline_->window + pipeline_->schedule.lag() + 1;
  }

  /// What a block waits for before it copies a slice. Over NVLink it writes straight into its neighbour's buffer; over
  /// the network it writes into its own, and the proxy waits for room at the receiver. Each visitor is given a hop's
  /// index and a count above 0.
  static void visit_waits(const Phase& phase, std::uint32_t block, const Prerequisites& needs, const auto& received,
                          const auto& acknowledged, const auto& consumed) {
    if (needs.received > 0) {
      for (const std::uint32_t hop : phase.inputs_of(block)) received(hop, needs.received);
    }
    if (needs.acknowledged == 0) return;
    for (const std::uint32_t hop : phase.outputs_of(block)) {
      phase.hops[hop].crosses_network() ? acknowledged(hop, needs.acknowledged) : consumed(hop, needs.consumed);
    }
  }

  double copy_seconds(const ThreadBlock& block, double payload) const {
    return payload * block.effort * seconds_per_byte_;
  }
  /// For the copy out of the buffer that ends a ring.
  double last_copy_seconds() const {
    return static_cast<double>(pipeline_->schedule.last_receipt()) * seconds_per_byte_;
  }

  /// When the next GPU can work on a slice whose copy over NVLink ends at `end`. The flags inside LL's and LL128's data
  /// let it start while the slice is still being written. Times are both `Time`, or both seconds.
  template <class Moment>
  Moment nvlink_arrival(Moment end, Moment copying) const {
    Moment hop{};
    if constexpr (std::is_same_v<Moment, Time>) {
      hop = hop_;
    } else {
      hop = to_seconds(hop_);
    }
    return end + hop - (pipeline_->protocol == Protocol::simple ? Moment{} : copying);
  }

 private:
  const Pipeline* pipeline_;
  double seconds_per_byte_ = 0;
  Time hop_{};
};

}  // namespace fabricsim
