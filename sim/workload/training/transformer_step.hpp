#pragma once

#include "workload/training/model.hpp"
#include "workload/training/step_graph.hpp"

namespace fabricsim {

enum class Sharding : std::uint8_t { none, zero1, zero3 };

/// All that decides a step of a transformer's training, checked and with its defaults worked out.
struct TrainingConfig {
  const Transformer& model;
  const Grid& grid;
  std::int64_t virtual_stages;
  bool sequence_parallel;
  bool tp_overlap;
  Sharding sharding;
  std::int64_t sequence;
  std::int64_t micro_batch;
  std::int64_t micro_batches;
  double gradient_bytes;
  double bucket;  ///< In parameters.
  std::int64_t prefetch;
  double forward_seconds_per_flop;
  double backward_seconds_per_flop;
  Time optimizer;
};

StepTemplate write_transformer_step(const TrainingConfig& config, std::int64_t stage);

}  // namespace fabricsim
