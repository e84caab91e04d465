#pragma once

#include "engine/background.hpp"
#include "engine/collectives.hpp"
#include "engine/packet_backend.hpp"
#include "experiment/sampling_forecast.hpp"
#include "sampling/ledger.hpp"

namespace fabricsim {

/// Sampled fidelity: the packet fabric, and what is needed to tell from the part of a run that it plays what the whole
/// would have shown.
class SampledBackend : public PacketBackend {
 public:
  using Traffics = std::vector<std::unique_ptr<Traffic>>;

  /// How far a plan has got, over all the times that it runs.
  struct Progress {
    double expected = 0;  ///< Times that it will probably be played.
    double done = 0;      ///< Times, whether played or skipped.
    double copied = 0;    ///< Times that its slices were really copied.
    Time start = never;
    Time end{};
    std::int64_t held_at = -1;  ///< Its job's count of slices, when it last fell silent.
  };

  SampledBackend(const Experiment& experiment, Random random, const OnNotice& on_notice, const Scheduling& scheduling,
                 const Traffics& traffic);

  Id open(const Network::Connection& connection, const Experiment::JobPlan& job) override;
  void post(Time now, Id id, Bytes size) override;
  void step(Time now) override;

  // These three show what the skipped collectives would have.
  std::vector<double> delivered_by_job(Time time) const override;
  void read_ports(Time time, FabricReading& reading) const override;
  std::vector<SenderReading> read_senders() const override;

  /// Of the packets that it will probably play.
  double share_done(Time now, const Workload& work) const override;
  /// Turns the results of what was played into those of the whole run.
  void extend_to_whole_run(RunResult& result);

  // For its collectives.
  Sampler& sampler() { return sampler_; }
  Background& background() { return background_; }
  void on_skip(const Sampler::Series& series, Time now) {
    jobs_[series.job].has_skipped = true;
    first_skip_ = std::min(first_skip_, now);
  }
  /// While a collective sends nothing, its senders would recover a rate that they should not have. They are held as
  /// they are until their next slice, or until the last such collective ends.
  void on_silence(const Sampler::Series& series, Time now);
  void on_slice_posted(Time now, std::size_t job, PeerConnectionId connection, Id id);
  void on_segment_end(const Sampler::Segment& segment, Time now);
  Progress& progress(const Sampler::Series& series) { return progress_[series.id]; }
  /// The account of a segment's sample or, if it has none, the job's for what counts once.
  Ledger::Account& account_of(const Sampler::Segment& segment);
  void on_sent(Time now, Ledger::Account& account, Id id, Bytes size);
  void on_background_sent(Time now, std::size_t job, Id id, Bytes size);
  void on_skipped(Ledger::Account& account, double bytes);
  /// That a message on this connection needs a timeout, at most.
  double timeout_chance(Id id);

 private:
  /// A connection that has sent nothing since a collective of its own fell silent.
  struct Hold {
    Time since;
    std::vector<const Sampler::Series*> silent{};
  };

  struct JobState {
    Ledger::Account* once;
    Ledger::Account* background;
    bool has_collectives = false;
    bool has_skipped = false;
    double extra_bytes = 0;
    std::int64_t slices = 0;
    std::unordered_map<PeerConnectionId, Hold> holds{};
  };

  /// The fabric at one moment while a sample was played.
  struct Snapshot {
    std::vector<std::pair<PortId, Bytes>> queues;
    std::vector<SenderReading> senders;
  };

  double bytes_left_to_play() const;
  void settle(Time now);
  void take_snapshot(Time now);
  const Snapshot* stand_in() const;
  void add_caveats(RunResult& result) const;
  void extend_counters(RunResult& result);
  void extend_job(RunResult& result, std::size_t index);

  const Experiment& experiment_;
  const Traffics& traffic_;
  Random random_;
  Paths paths_;
  SamplingForecast forecast_;
  Sampler sampler_;
  Ledger ledger_;
  Background background_;
  std::vector<JobState> jobs_;
  std::vector<std::uint32_t> job_of_;  ///< By connection.
  std::vector<Progress> progress_;     ///< By plan.
  std::map<Sampler::AccountId, Ledger::Account*> accounts_;
  std::map<Sampler::AccountId, std::vector<std::shared_ptr<const Snapshot>>> snapshots_;
  Time now_{};
  Time first_skip_ = never;
  bool has_met_silence_ = false;  ///< A plain message was posted while a collective sent nothing.
  Time next_fault_change_;
  double bytes_per_reading_;
  double unsettled_bytes_ = 0;
  // A running total of the time series never falls, although its estimate can.
  mutable FabricReading last_reading_;
  mutable Time read_at_{};
  mutable std::size_t readings_ = 0;
};

/// Plays the segments that the sampler wants, and takes the time of the others from it.
std::shared_ptr<Operation> make_sampled_operation(SampledBackend& backend, Collectives& collectives, const Plan& plan,
                                                  Operation::OnDone on_done);

}  // namespace fabricsim
