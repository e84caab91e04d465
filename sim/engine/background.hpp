#pragma once

#include <list>

#include "sampling/sampler.hpp"

namespace fabricsim {

/// While anything is played, the collectives that are being skipped send packets too, so that it meets the same
/// congestion. That background traffic decides no time and is not counted. This keeps track of when it is needed.
class Background {
 public:
  /// A collective whose present segment is skipped.
  class Skipped {
   public:
    Skipped() = default;
    Skipped(const Skipped&) = delete;
    Skipped& operator=(const Skipped&) = delete;
    virtual ~Skipped() = default;

    virtual bool may_send_background() const = 0;
    virtual void start_background() = 0;
    /// What it has done by now, and will count when the segment ends.
    virtual double uncounted_bytes(Time now) const = 0;
    virtual const Sampler::Segment& segment() const = 0;
  };

  bool is_needed(Time now) const {
    return messages_ > 0 || now < warming_until_ || (played_ > 0 && now < moving_until_);
  }
  Sampler::Surroundings surroundings(Time now) const {
    return {messages_ > 0 ? now : last_message_, last_silence(now),
            now < warming_until_ || (sampled_ > 0 && now < moving_until_)};
  }
  /// When the network last lacked the traffic of a skipped collective.
  Time last_silence(Time now) const { return silent_senders_ > 0 ? now : last_silence_; }
  /// The skipped collectives, and those of them that send nothing. Of those, the ones that may send come first.
  const std::list<Skipped*>& skipped() const { return skipped_; }
  const std::list<Skipped*>& silent() const { return silent_; }

  // A message that is no part of a collective.
  void on_message_posted(Time now) {
    ++messages_;
    wake(now);
  }
  void on_message_acknowledged(Time now) {
    --messages_;
    last_message_ = now;
  }

  void on_played_start(const Sampler::Segment& segment) {
    ++played_;
    if (!segment.is_company) ++sampled_;
  }
  void on_played_end(const Sampler::Segment& segment) {
    --played_;
    if (!segment.is_company) --sampled_;
  }
  /// A played segment that makes no more progress by `until` is waiting for a timer, and needs no company.
  void on_played_progress(Time now, Time until) {
    moving_until_ = std::max(moving_until_, until);
    wake(now);
  }
  void keep_warm(Time until) { warming_until_ = std::max(warming_until_, until); }

  using Place = std::list<Skipped*>::iterator;
  Place add_skipped(Skipped& collective) { return skipped_.insert(skipped_.end(), &collective); }
  void remove_skipped(Place place) { skipped_.erase(place); }
  Place add_silent(Skipped& collective) {
    if (collective.segment().series->uses_network()) ++silent_senders_;
    return silent_.insert(collective.may_send_background() ? silent_.begin() : silent_.end(), &collective);
  }
  void remove_silent(Place place, Time now) {
    if ((*place)->segment().series->uses_network()) {
      --silent_senders_;
      last_silence_ = now;
    }
    silent_.erase(place);
  }

 private:
  /// Each takes itself off the list.
  void wake(Time now) {
    while (!silent_.empty() && is_needed(now) && silent_.front()->may_send_background()) {
      silent_.front()->start_background();
    }
  }

  std::list<Skipped*> skipped_;
  std::list<Skipped*> silent_;
  std::int64_t messages_ = 0;
  int silent_senders_ = 0;
  int played_ = 0;
  int sampled_ = 0;  ///< Of those, the ones played for their own sake.
  Time moving_until_{};
  Time warming_until_{};
  Time last_message_ = -never;
  Time last_silence_ = -never;
};

}  // namespace fabricsim
