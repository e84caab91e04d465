#pragma once

#include <deque>
#include <unordered_map>

#include "fabric/fault_plan.hpp"
#include "sampling/leads.hpp"
#include "sampling/samples.hpp"
#include "sampling/segments.hpp"
#include "sampling/settings.hpp"
#include "sampling/settling.hpp"
#include "sampling/stalls.hpp"
#include "sampling/stragglers.hpp"
#include "transport/transport.hpp"

namespace fabricsim {

bool acts_on_fabric(const Fault& fault);
/// Which packet is the nth depends on all before it, and a storm's pauses go on whatever is played.
bool forbids_skipping(const Fault& fault);

/// Decides which segments of a run's collectives are played as packets, and how long the others take.
class Sampler {
 public:
  /// The counters of one plan's samples of one kind. They are counted again for each segment that they stand for.
  using AccountId = std::uint32_t;

  /// Segments that can stand for each other.
  struct Kind {
    struct Use {
      std::optional<AccountId> account;
      std::optional<AccountId> warmest;  ///< Of a broad kind: that of the plan's latest warm sample.
      std::size_t skipped = 0;
      // Of a broad kind of short segments, like `timeouts`.
      Stragglers stragglers;
      std::optional<Stalls> stalls;
    };

    Samples samples;
    TimeoutCount timeouts;
    std::map<Samples::PlanId, Use> uses;
    double skipped = 0;
  };

  /// How long one segment took, and where that time came from.
  struct Outcome {
    const Kind* kind;  ///< Null if it was played and stands for no other.
    float seconds;
    bool was_played;
    bool is_rough;
    const Kind* stalls_from = nullptr;  ///< If its timeouts were drawn apart from its pace.
    float stalled = 0;                  ///< The part of `seconds` that is for those.
  };

  /// What loss may do to a played segment, and what it did.
  struct Risk {
    double timeout_chance;  ///< In all of it, at most.
    std::function<double(PeerConnectionId)> for_each_slice;
    double timed_out;  ///< The seconds that its connections waited for timers that expired, added up.
  };

  /// Whether, and when last, some of a plan's or a class's collectives were under way.
  struct Presence {
    int under_way = 0;
    Time ended = -never;

    bool since(Time time) const { return under_way > 0 || ended >= time; }
  };

  /// One plan, over all the times that it runs.
  struct Series {
    const Plan& plan;
    Samples::PlanId id;
    std::size_t job;
    std::size_t plan_class;
    PlanVolume volume;
    Segments segments;
    double times;
    double timer;         ///< The seconds that a timeout takes.
    double fastest_pace;  ///< At the NICs' rate.
    double allowance;     ///< How many times it may be played.
    double played = 0;    ///< Background traffic included.
    /// The value of `played` at which it sends no more of that, in a run of one job.
    double background_until = INFINITY;
    std::vector<Outcome> outcomes{};
    Presence presence{};
    Time last_start = -never;
    Time shortest = never;  ///< Of its segments.
    bool last_was_sampled = false;
    bool has_stalled = false;  ///< In this run of it, whose ranks are then too far apart for another sample.
    std::pair<const Kind*, int> stalls{};  ///< In series, as drawn for this run from a broad kind.
    Time sampled{};                        ///< The length of its warm samples.
    Time warm_up_left{};  ///< Ranks restart in step after a skip, and DCQCN takes a while to get over that.
    Settling::Progress settling{};
    // What its channels have gained on the slowest, in so much of the plan.
    Leads gains{segments.channels()};
    double gained_in = 0;

    /// What happened within so long before a segment counts as its company.
    Time look_back() const { return outcomes.empty() ? Time{} : shortest; }
    bool uses_network() const { return volume.sent > 0; }
    bool counts_timeouts_apart() const {
      return segments.are_short() && timer > threshold::long_timer * fastest_pace * segments.work(0);
    }
  };

  struct Segment {
    Series* series;
    std::size_t index;
    bool is_played = true;
    Kind* kind = nullptr;  ///< What it is taken from or, if played, a warm sample of.
    Kind* broad = nullptr;
    bool is_rough = false;
    bool is_company = false;  ///< It is played only because another is being sampled.
    /// It is played only to undo a skip, so it is counted as its kind's samples were.
    bool is_warm_up = false;
    /// Of one that is played, unset if it can stand for no other.
    std::optional<AccountId> account{};
    Time faults_change = never;
    Time chosen_at{};
    Time start{};
    Time length{};       ///< If it is skipped.
    double stalled = 0;  ///< The seconds of that which are for timeouts drawn apart.
  };

  /// What else has been going on in the fabric.
  struct Surroundings {
    Time last_message;  ///< When one that is no part of a collective was last under way.
    Time last_skip;     ///< When a collective was last under way with no packets for it.
    bool is_sampling;   ///< Whether a segment is being played for its own sake, or soon will be.
  };

  Sampler(const SamplingSettings& settings, double played_share, const FaultPlan& faults, Random random);

  void add(std::size_t job, const Plan& plan, double times, const Transport& transport, Rate nic_rate);
  Series& series_of(const Plan& plan) { return *by_plan_.at(&plan); }
  const Series& series_of(const Plan& plan) const { return *by_plan_.at(&plan); }
  const std::deque<Series>& all() const { return series_; }

  /// For a collective's first segment this is when its first rank joins, and the next two when its last has.
  /// `finished` counts the channels that will be done by its end.
  Segment choose(Series& series, std::size_t index, std::size_t finished, Time now, const Surroundings& surroundings);
  void on_collective_start(Series& series, Time now);
  /// Finds a skipped segment's length. It is played after all if the faults would change meanwhile.
  void start(Segment& segment, Time now);
  void finish(const Segment& segment, Time now, const Risk& risk);
  void on_collective_end(Series& series, Time now);

  /// Counts the job's bursts: stretches of traffic between rests in which congestion control recovers.
  int burst(std::size_t job) const { return jobs_.at(job).bursts; }
  /// Whether it is so small a part of its job that background traffic for it would be a waste of the played share.
  bool is_minor(const Series& series) const;
  /// Whether a played segment can still stand for others: neither the faults nor rare company have come upon it.
  bool is_typical(const Segment& segment, Time now) const;
  /// Whether a segment like this played one would be played again.
  bool wants_more(const Segment& segment) const;
  /// When a fault that acts on the fabric next starts or ends, or routing next notices one.
  Time next_fault_change(Time now) const;

 private:
  /// Plans of one job that do the same on different GPUs.
  struct PlanClass {
    std::vector<const Series*> members;
    double moved = 0;  ///< Bytes, over the whole run.
    Presence presence{};
    Time met_rare_company = -never;
    bool has_settled = false;  ///< At some time, one of them has been played with congestion control settled.
  };

  struct JobState {
    double moved = 0;
    Presence presence{};  ///< Of its collectives that use the network.
    int bursts = 0;
    Settling settling;
    bool settles_slowly = false;
  };

  struct KindKey {
    std::size_t plan_class;
    std::vector<bool> faults;
    /// The first segment of a collective includes its launch, and the filling of its pipeline. A chain's later runs
    /// may find that full.
    bool is_first;
    // A broad kind has none of the rest.
    std::vector<bool> classes_beside{};
    std::int64_t crowding = -1;
    bool follows_at_once = false;
    std::size_t channels_finished = 0;
    int departures = 0;

    auto operator<=>(const KindKey&) const = default;
  };

  /// Unset if one of them forbids skipping.
  std::optional<std::vector<bool>> faults_in_force(Time now) const;
  KindKey with_context(KindKey key, const Series& series, Time since) const;
  bool is_known(const Kind& kind, const Series& series) const;
  /// Whether the job's congestion control has settled, for a segment that is chosen now.
  bool check_settled(const Series& series, Time now, const Surroundings& surroundings);
  bool can_wait_to_settle(const Series& series) const;
  void follow_settling(const Segment& segment, Time now);
  static std::vector<double> paces_of(const Segment& segment, Time length, const Risk& risk);
  void allow_more_background();
  AccountId account_of(Kind& kind, const Series& series);

  const SamplingSettings& settings_;
  double played_share_;
  const FaultPlan& faults_;
  Random random_;
  std::deque<Series> series_;
  std::unordered_map<const Plan*, Series*> by_plan_;
  std::map<std::tuple<std::size_t, Rank, Algorithm, Bytes>, std::size_t> class_numbers_;
  std::vector<PlanClass> classes_;
  std::map<KindKey, Kind> kinds_;
  AccountId accounts_ = 0;
  std::map<std::size_t, JobState> jobs_;
};

}  // namespace fabricsim
