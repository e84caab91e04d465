// A collective at sampled fidelity: each of its segments is either played slice by slice, or skipped.

#include "engine/job_runner.hpp"
#include "engine/sampled_backend.hpp"

namespace fabricsim {
namespace {

class SampledOperation : public Operation, public Background::Skipped {
 public:
  SampledOperation(SampledBackend& backend, Collectives& collectives, const Plan& plan, OnDone on_done)
      : backend_(backend),
        collectives_(collectives),
        job_(collectives.job()),
        series_(backend.sampler().series_of(plan)),
        on_done_(std::move(on_done)),
        has_left_(plan.ranks),
        patience_(threshold::stalled_time +
                  scaled(job_.experiment().topology().capacity(0).time_for(series_.volume.largest_slice),
                         threshold::stalled_slices)) {}

  void join(Rank rank) override {
    if (joined_++ == 0) {
      self_ = shared_from_this();
      choose(0);
      if (segment_.is_played) make_player(Role::whole);
    }
    if (player_) slices_->join(rank);
    if (joined_ < series_.plan.ranks) return;
    slices_.reset();
    backend_.sampler().on_collective_start(series_);
    Time& start = backend_.progress(series_).start;
    start = std::min(start, job_.now());
    start_segment();
  }

  void start_background() override {
    set_silent(false);
    start_player(Role::background);
  }

  double uncounted_bytes(Time now) const override {
    const double share = to_seconds(now - segment_.start) / to_seconds(std::max(segment_.length, Time{1}));
    return std::max(0.0, owed(std::clamp(share, 0.0, 1.0)));
  }

  const Sampler::Segment& segment() const override { return segment_; }

 private:
  enum class Role : std::uint8_t {
    whole,  ///< It has played from the start, so its ranks join and leave as the collective's do.
    part,
    background,
  };

  /// Runs the plan slice by slice. One that starts in mid-collective stands for the segments that are left.
  class Player : public SliceObserver {
   public:
    Player(SampledOperation& owner, Role its_role) : role(its_role), owner_(owner) {}

    void on_copied(std::size_t phase, const Pipeline& pipeline, std::int64_t slice) override {
      if (has_stopped) return;
      --copies_left_[owner_.series_.segments.of(phase, pipeline, slice)];
      owner_.on_copied();
    }
    void on_sent(PeerConnectionId connection, Bytes size) override { owner_.on_sent(connection, size); }
    bool has_played_segment() const { return copies_left_[segment] == 0; }

    Role role;
    std::size_t segment = 0;

   private:
    SampledOperation& owner_;
    std::vector<std::int64_t> copies_left_ = owner_.series_.segments.copies();
  };

  bool is_last() const { return segment_.index + 1 == series_.segments.size(); }
  bool is_whole() const { return player_ && player_->role == Role::whole; }

  void choose(std::size_t index) {
    segment_ = backend_.sampler().choose(series_, index, job_.now(), backend_.background().surroundings(job_.now()));
    if (segment_.is_played) begin_playing();
  }

  void begin_playing() {
    backend_.background().on_played_start();
    account_ = &backend_.account_of(segment_);
    ++account_->segments_open;
    timeout_chance_ = bytes_at_risk_ = 0;
  }

  void make_player(Role role) {
    stop_player();
    player_ = std::make_shared<Player>(*this, role);
    const auto on_left = [this, player = player_.get()](Rank rank) {
      if (!player->has_stopped && player->role == Role::whole) leave(rank);
    };
    slices_ = make_observed_operation(collectives_, series_.plan, on_left, player_);
  }

  void start_player(Role role) {
    make_player(role);
    for (Rank rank = 0; rank < series_.plan.ranks; ++rank) slices_->join(rank);
    slices_.reset();
  }

  void stop_player() {
    if (player_) std::exchange(player_, nullptr)->has_stopped = true;
  }

  void set_silent(bool is_silent) {
    if (silent_at_) backend_.background().remove_silent(*std::exchange(silent_at_, std::nullopt), job_.now());
    if (is_silent) silent_at_ = backend_.background().add_silent(*this);
  }

  void start_segment() {
    const bool was_played = segment_.is_played;
    backend_.sampler().start(segment_, job_.now());
    has_started_ = true;
    if (!segment_.is_played) return skip();
    if (!was_played) begin_playing();
    set_silent(false);
    if (!player_ || player_->role == Role::background) start_player(Role::part);
    end_segment_if_played();
  }

  void skip() {
    backend_.on_skip(series_);
    account_ = &backend_.account_of(segment_);
    skipped_at_ = backend_.background().add_skipped(*this);
    if (player_) {
      player_->role = Role::background;
    } else if (backend_.background().is_needed(job_.now())) {
      start_background();
    } else if (!silent_at_) {
      set_silent(true);
    }
    job_.after(segment_.length, [this] { end_segment(); });
  }

  void on_copied() {
    const double share = 1 / static_cast<double>(series_.volume.copies);
    series_.played += share;
    backend_.progress(series_).copied += share;
    if (player_->role != Role::background) {
      backend_.background().on_played_progress(job_.now(), job_.now() + patience_);
      end_segment_if_played();
    } else if (!backend_.background().is_needed(job_.now())) {
      stop_player();
      set_silent(true);
    }
  }

  void on_sent(PeerConnectionId connection, Bytes size) {
    const NetworkBackend::Id id = job_.opened(connection);
    if (player_->role == Role::background) return backend_.on_background_sent(job_.now(), series_.job, id, size);
    if (segment_.account && job_.now() >= segment_.faults_change) {
      segment_.account.reset();
      --account_->segments_open;
      account_ = &backend_.account_of(segment_);
      ++account_->segments_open;
    }
    backend_.on_sent(job_.now(), *account_, id, size);
    counted_bytes_ += static_cast<double>(size);
    bytes_at_risk_ += static_cast<double>(size);
    timeout_chance_ += backend_.timeout_chance(id);
  }

  void end_segment_if_played() {
    if (has_started_ && !(is_whole() && is_last()) && player_->has_played_segment()) end_segment();
  }

  /// The bytes that are yet to be counted, once so much of the segment is done.
  double owed(double share) const {
    const double work = work_done_ + share * series_.segments.work(segment_.index);
    return work * static_cast<double>(series_.volume.sent) - counted_bytes_;
  }

  void end_segment() {
    const double work = series_.segments.work(segment_.is_played ? player_->segment++ : segment_.index);
    const double bytes = work * static_cast<double>(series_.volume.sent);
    backend_.sampler().finish(segment_, job_.now(), work,
                              {bytes_at_risk_ > 0 ? timeout_chance_ * bytes / bytes_at_risk_ : 0,
                               to_seconds(job_.plan().transport->first_timeout()) / work});
    // A player runs ahead of its slowest thread block, so it may have sent some of the skipped bytes already.
    if (!is_whole() && (is_last() || (!segment_.is_played && owed(1) > 0))) {
      backend_.on_skipped(*account_, owed(1));
      counted_bytes_ += owed(1);
    }
    work_done_ += series_.segments.work(segment_.index);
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

  void end_playing() {
    --account_->segments_open;
    backend_.background().on_played_end();
    if (!backend_.sampler().wants_more(segment_)) return;
    backend_.background().keep_warm(job_.now() + scaled(series_.shortest, threshold::background_lengths));
  }

  /// The last rank to leave may begin the next collective, which must find this one ended.
  void leave(Rank rank) {
    const std::shared_ptr<Operation> alive = self_;
    has_left_[rank] = true;
    if (++left_ == series_.plan.ranks) end_segment();
    on_done_(rank);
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
  OnDone on_done_;
  std::shared_ptr<Operation> self_;  ///< From its first join to its end.
  Rank joined_ = 0;
  Rank left_ = 0;
  std::vector<bool> has_left_;
  Time patience_;

  Sampler::Segment segment_{};
  bool has_started_ = false;
  Ledger::Account* account_ = nullptr;
  std::shared_ptr<Player> player_;
  std::shared_ptr<Operation> slices_;  ///< The player's, until all its ranks have joined.
  Background::Place skipped_at_;
  std::optional<Background::Place> silent_at_;
  double work_done_ = 0;
  double counted_bytes_ = 0;
  double bytes_at_risk_ = 0;   ///< Sent in this segment.
  double timeout_chance_ = 0;  ///< Summed over those messages.
};

}  // namespace

std::shared_ptr<Operation> make_sampled_operation(SampledBackend& backend, Collectives& collectives, const Plan& plan,
                                                  Operation::OnDone on_done) {
  if (plan.phases.empty()) return make_sliced_operation(collectives, plan, std::move(on_done));
  return std::make_shared<SampledOperation>(backend, collectives, plan, std::move(on_done));
}

}  // namespace fabricsim
