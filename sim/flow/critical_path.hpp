#pragma once

#include "flow/response.hpp"
#include "workload/nccl/slice_rules.hpp"

namespace fabricsim {

/// How one hop treats a slice of average size. Times are in seconds.
struct HopTiming {
  struct Qp {
    double transit = 0;  ///< To send it, among the hops that send at the same moment.
    LossSampler loss_sampler{};
  };

  double pace = 0;  ///< Between slices, given all that shares its links.
  double latency = 0;
  double reply_latency = 0;
  double cold_start = 0;
  std::int64_t together = 1;  ///< So many slices that are posted at once go to different QPs, and share the link.
  std::vector<Qp> qps;        ///< Slices take turns on these; a hop inside a host has one.
};

/// The longest chain of dependencies through a pipeline, slice by slice. Each hop's speed is known beforehand,
/// so the times that the slice rules give come from a recurrence, and need no events.
class CriticalPath {
 public:
  struct Outcome {
    double seconds = 0;
    double share_followed = 1;                ///< Of the slices.
    std::optional<std::uint32_t> failed_hop;  ///< If set, `seconds` is when it failed.
    Notice::Kind failure = Notice::Kind::gave_up;
  };

  explicit CriticalPath(const Host& host) : host_(host) {}

  void begin_plan(Rank ranks) {
    finished_.assign(ranks, 0);
    needed_.assign(ranks, INFINITY);
  }
  /// By rank.
  const std::vector<double>& finished() const { return finished_; }
  /// The longest that any rank is busy, from when the first slice is ready for it.
  double longest_part() const;
  void begin_phase() { ready_ = finished_; }
  /// `timings` are for the pipeline's hops. Beyond `most_slices`, the pace so far is taken to hold.
  Outcome follow(const Phase& phase, const Pipeline& pipeline, std::span<HopTiming> timings, std::int64_t most_slices,
                 Random& random);

 private:
  /// Times of the last few slices: more than any window.
  struct History {
    std::array<double, 16> times{};

    double& operator[](std::int64_t slice) { return times[static_cast<std::size_t>(slice) % times.size()]; }
  };

  struct HopState {
    History arrived{};
    double sent = 0;
    std::size_t next_qp = 0;
  };

  struct Turn {
    std::int64_t slice;
    SliceRules::Prerequisites needs;
    double size;   ///< In bytes.
    double scale;  ///< Against the average.
  };

  void copy_slice(std::uint32_t block, const Turn& turn);
  double consumed_at(const Hop& hop, std::int64_t count);
  void transmit(std::uint32_t index, double ready, double copying, const Turn& turn);
  void note_starts();
  void note_finishes(std::int64_t slice, double rest);
  std::pair<double, double> latest_and_mean(std::int64_t slice);

  const Host& host_;
  const Phase* phase_ = nullptr;
  const Pipeline* pipeline_ = nullptr;
  std::span<HopTiming> timings_;
  Random* random_ = nullptr;
  std::optional<SliceRules> rules_;
  std::uint32_t first_hop_ = 0;
  std::int64_t slices_ = 0;
  std::vector<double> ready_;  ///< By rank, when it began this phase.
  std::vector<double> finished_;
  std::vector<double> needed_;
  std::vector<History> done_;
  std::vector<HopState> hops_;
  Outcome outcome_;
};

}  // namespace fabricsim
