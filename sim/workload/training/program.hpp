#pragma once

#include "workload/training/grid.hpp"
#include "workload/training/model.hpp"

namespace fabricsim {

/// A GPU's queues of communication. Each works in order, beside the others and beside compute.
enum class Stream : std::uint8_t { tp, cp, ep, dp, expert_dp, forward, backward };
inline constexpr std::size_t streams = 7;

/// One step, as every GPU of one pipeline stage runs it.
struct Program {
  struct Exchange {
    Collective collective;
    Bytes size;

    bool operator==(const Exchange&) const = default;
  };

  /// What is launched on one stream.
  struct Queue {
    std::vector<Exchange> kinds;
    std::vector<std::uint32_t> order;  ///< Indices into `kinds`.
  };

  struct Instruction {
    enum class Op : std::uint8_t {
      compute,
      launch,   ///< The stream's next exchange.
      wait,     ///< Until `amount` of this step's exchanges on the stream are done.
      receive,  ///< The next of what the neighbouring stage sends on the stream.
    };

    Op op;
    Stream stream = Stream::tp;
    std::int64_t amount = 0;  ///< Picoseconds, for compute.
  };

  std::vector<Instruction> instructions;
  std::array<Queue, streams> queues;

  const Queue& queue(Stream stream) const { return queues.at(static_cast<std::size_t>(stream)); }

  void compute(double seconds);
  /// Returns what to wait for.
  std::int64_t launch(Stream stream, Collective collective, double bytes);
  void wait(Stream stream, std::int64_t ticket);
  void receive(Stream stream) { instructions.push_back({Instruction::Op::receive, stream}); }
};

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

Program write_program(const TrainingConfig& config, std::int64_t stage);

}  // namespace fabricsim
