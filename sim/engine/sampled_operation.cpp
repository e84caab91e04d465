// A collective at sampled fidelity: each of its segments is either played slice by slice, or skipped.

#include "engine/job_runner.hpp"
#include "engine/sampled_backend.hpp"
#include "engine/segment_player.hpp"
#include "sampling/thresholds.hpp"

namespace fabricsim {
namespace {

class SampledOperation : public Operation, public Background::Skipped {
 public:
  SampledOperation(SampledBackend& backend, Collectives& collectives, const Plan& plan, OnDone on_done)
      : backend_(backend),
        collectives_(collectives),
        job_(collectives.job()),
        series_(backend.sampler().series_of(plan)),
        is_minor_(backend.sampler().is_minor(series_)),
        on_done_(std::move(on_done)),
        has_left_(plan.ranks),
        patience_(threshold::stalled_time +
                  scaled(job_.experiment().topology().capacity(0).time_for(series_.volume.largest_slice),
                         threshold::stalled_slices)) {}

  void join(Rank rank) override {
    if (joined_++ == 0) {
      self_ = shared_from_this();
      choose(0);
      if (segment_.is_played) make_player();
    }
    if (player_) slices_->join(rank);
    if (joined_ < series_.plan.ranks) return;
    slices_.reset();
    backend_.sampler().on_collective_start(series_, job_.now());
    Time& start = backend_.progress(series_).start;
    start = std::min(start, job_.now());
    start_segment();
  }

  bool may_send_background() const override {
    return job_.experiment().jobs().size() > 1 || series_.played < series_.background_until;
  }

  void start_background() override {
    set_silent(false);
    start_player();
  }

  double uncounted_bytes(Time now) const override {
    const double share = to_seconds(now - segment_.start) / to_seconds(std::max(segment_.length, Time{1}));
    return std::max(0.0, owed(std::clamp(share, 0.0, 1.0)));
  }

  const Sampler::Segment& segment() const override { return segment_; }

 private:
  bool is_last() const { return segment_.index + 1 == series_.segments.size(); }
  bool wants_background() const { return backend_.background().is_needed(job_.now()) && may_send_background(); }
  double work() const { return series_.segments.work(segment_.index); }
  /// After so much more of the plan, at the pace at which they have grown.
  Leads leads_after(double work) const {
    return series_.gained_in > 0 ? leads_.plus(series_.gains, work / series_.gained_in) : leads_;
  }

  void choose(std::size_t index) {
    const double work = series_.segments.work(index);
    const std::size_t finished = index + 1 == series_.segments.size() ? series_.segments.channels()
                                                                      : leads_after(work).finished(work_done_ + work);
    segment_ =
        backend_.sampler().choose(series_, index, finished, job_.now(), backend_.background().surroundings(job_.now()));
    if (segment_.is_played) begin_playing();
  }

  void begin_playing() {
    if (!is_minor_) backend_.background().on_played_start(segment_);
    account_ = &backend_.account_of(segment_);
    ++account_->segments_open;
    timeout_chance_ = bytes_at_risk_ = slices_at_risk_ = 0;
  }

  void make_player() {
    stop_player();
    player_ = std::make_shared<SegmentPlayer>(
        series_.plan, series_.segments, segment_.index, leads_,
        SegmentPlayer::Hooks{[this] { on_copied(); }, std::bind_front(&SampledOperation::on_sent, this)});
    is_background_ = !segment_.is_played;
    left_ = 0;
    const auto on_left = [this, player = player_.get()](Rank rank) {
      if (!player->has_stopped && !is_background_) leave(rank);
    };
    slices_ = make_observed_operation(collectives_, series_.plan, on_left, player_);
  }

  void start_player() {
    make_player();
    for (Rank rank = 0; rank < series_.plan.ranks; ++rank) slices_->join(rank);
    slices_.reset();
  }

  void stop_player() {
    if (player_) std::exchange(player_, nullptr)->has_stopped = true;
  }

  void set_silent(bool is_silent) {
    if (silent_at_) backend_.background().remove_silent(*std::exchange(silent_at_, std::nullopt), job_.now());
    if (!is_silent) return;
    silent_at_ = backend_.background().add_silent(*this);
    backend_.on_silence(series_, job_.now());
  }

  void start_segment() {
    const bool was_played = segment_.is_played;
    backend_.sampler().start(segment_, job_.now());
    has_started_ = true;
    if (segment_.account) {
      backend_.account_of(segment_).on_segment(backend_.sampler().burst(series_.job),
                                               segment_.is_played && !segment_.is_warm_up);
    }
    if (!segment_.is_played) return skip();
    if (!was_played) begin_playing();
    timed_out_before_ = timed_out();
    set_silent(false);
    if (!player_ || is_background_) start_player();
    const bool limits_lead = series_.segments.are_short() && (segment_.account || has_skipped_);
    player_->allow_up_to(limits_lead ? segment_.index + threshold::most_segments_ahead : series_.segments.size());
    end_segment_if_played();
  }

  void skip() {
    backend_.on_skip(series_, job_.now());
    account_ = &backend_.account_of(segment_);
    skipped_at_ = backend_.background().add_skipped(*this);
    has_skipped_ = true;
    if (player_) {
      is_background_ = true;
      player_->allow_up_to(series_.segments.size());
    } else if (wants_background()) {
      start_background();
    } else {
      set_silent(true);
    }
    job_.after(segment_.length, [this] { end_segment(); });
  }

  void on_copied() {
    const double share = 1 / static_cast<double>(series_.volume.copies);
    series_.played += share;
    backend_.progress(series_).copied += share;
    if (!is_background_) {
      if (!is_minor_) backend_.background().on_played_progress(job_.now(), job_.now() + patience_);
      end_segment_if_played();
    } else if (!wants_background()) {
      stop_player();
      set_silent(true);
    }
  }

  void on_sent(PeerConnectionId connection, Bytes size) {
    const NetworkBackend::Id id = job_.opened(connection);
    backend_.on_slice_posted(job_.now(), series_.job, connection, id);
    if (is_background_) return backend_.on_background_sent(job_.now(), series_.job, id, size);
    if (segment_.account && !backend_.sampler().is_typical(segment_, job_.now())) {
      segment_.account.reset();
      segment_.is_warm_up = false;
      --account_->segments_open;
      account_ = &backend_.account_of(segment_);
      ++account_->segments_open;
    }
    if (segment_.is_warm_up) {
      backend_.on_background_sent(job_.now(), series_.job, id, size);
      backend_.on_skipped(*account_, static_cast<double>(size));
    } else {
      backend_.on_sent(job_.now(), *account_, id, size);
    }
    counted_bytes_ += static_cast<double>(size);
    bytes_at_risk_ += static_cast<double>(size);
    ++slices_at_risk_;
    timeout_chance_ += backend_.timeout_chance(id);
  }

  /// The seconds that the plan's connections have waited for timers so far, if those are counted apart.
  double timed_out() const {
    if (!series_.counts_timeouts_apart() || job_.experiment().faults().faults().empty()) return 0;
    double seconds = 0;
    series_.plan.for_each_crossing([&](const Pipeline& /*pipeline*/, const Hop& hop, Bytes /*volume*/) {
      if (!job_.is_open(hop.connection)) return;
      seconds += backend_.time_use(job_.opened(hop.connection), job_.now())[SenderActivity::timeout];
    });
    return seconds;
  }

  /// The last ends when its ranks have left.
  void end_segment_if_played() {
    if (has_started_ && !is_last() && player_->has_played(segment_.index)) end_segment();
  }

  /// The bytes that are yet to be counted, once so much of the segment is done.
  double owed(double share) const {
    const double done = work_done_ + share * work();
    return (done + leads_after(share * work()).mean(done)) * static_cast<double>(series_.volume.sent) - counted_bytes_;
  }

  void end_segment() {
    const double bytes = work() * static_cast<double>(series_.volume.sent);
    const auto for_each_slice = [this](PeerConnectionId connection) {
      return job_.is_open(connection) ? backend_.timeout_chance(job_.opened(connection))
                                      : timeout_chance_ / slices_at_risk_;
    };
    const double chance = bytes_at_risk_ > 0 ? timeout_chance_ * bytes / bytes_at_risk_ : 0;
    backend_.sampler().finish(segment_, job_.now(),
                              {chance, for_each_slice, segment_.is_played ? timed_out() - timed_out_before_ : 0});
    // A player runs ahead of its slowest thread block, so it may have sent some of the skipped bytes already.
    if (has_skipped_ && (is_last() || (!segment_.is_played && owed(1) > 0))) {
      backend_.on_skipped(*account_, owed(1));
      counted_bytes_ += owed(1);
    }
    if (!is_last()) follow_leads();
    work_done_ += work();
    backend_.on_segment_end(segment_, job_.now());
    if (segment_.is_played) {
      end_playing();
    } else {
      backend_.background().remove_skipped(skipped_at_);
    }
    if (is_last()) return end();
    choose(segment_.index + 1);
    start_segment();
  }

  void follow_leads() {
    const Leads before = std::exchange(leads_, segment_.is_played ? player_->leads() : leads_after(work()));
    if (!segment_.is_played || leads_.finished(work_done_ + work()) > 0) return;
    series_.gains = series_.gains.plus(leads_, 1).plus(before, -1);
    series_.gained_in += work();
  }

  void end_playing() {
    --account_->segments_open;
    if (timeout_chance_ > 0) account_->timers_run_until = job_.now() + from_seconds(series_.timer);
    if (!is_minor_) backend_.background().on_played_end(segment_);
    if (!backend_.sampler().wants_more(segment_)) return;
    backend_.background().keep_warm(job_.now() + scaled(series_.shortest, threshold::background_lengths));
  }

  /// The last rank to leave may begin the next collective, which must find this one ended.
  void leave(Rank rank) {
    const std::shared_ptr<Operation> alive = self_;
    const bool had_left = has_left_[rank];
    has_left_[rank] = true;
    if (++left_ == series_.plan.ranks) end_segment();
    if (!had_left) on_done_(rank);
  }

  void end() {
    const std::shared_ptr<Operation> alive = std::move(self_);
    stop_player();
    set_silent(false);
    backend_.sampler().on_collective_end(series_, job_.now());
    for (Rank rank = 0; rank < series_.plan.ranks; ++rank) {
      if (!has_left_[rank]) on_done_(rank);
    }
  }

  SampledBackend& backend_;
  Collectives& collectives_;
  JobRunner& job_;
  Sampler::Series& series_;
  bool is_minor_;
  OnDone on_done_;
  std::shared_ptr<Operation> self_;  ///< From its first join to its end.
  Rank joined_ = 0;
  Rank left_ = 0;  ///< The present player.
  std::vector<bool> has_left_;
  Time patience_;

  Sampler::Segment segment_{};
  bool has_started_ = false;
  Ledger::Account* account_ = nullptr;
  bool has_skipped_ = false;
  Leads leads_{series_.segments.channels()};  ///< At the start of the segment.
  std::shared_ptr<SegmentPlayer> player_;
  bool is_background_ = false;
  std::shared_ptr<Operation> slices_;  ///< The player's, until all its ranks have joined.
  Background::Place skipped_at_;
  std::optional<Background::Place> silent_at_;
  double work_done_ = 0;
  double counted_bytes_ = 0;
  double bytes_at_risk_ = 0;  ///< Sent in this segment.
  double slices_at_risk_ = 0;
  double timeout_chance_ = 0;    ///< Summed over those slices.
  double timed_out_before_ = 0;  ///< When this segment began.
};

}  // namespace

std::shared_ptr<Operation> make_sampled_operation(SampledBackend& backend, Collectives& collectives, const Plan& plan,
                                                  Operation::OnDone on_done) {
  if (plan.phases.empty()) return make_sliced_operation(collectives, plan, std::move(on_done));
  return std::make_shared<SampledOperation>(backend, collectives, plan, std::move(on_done));
}

}  // namespace fabricsim
