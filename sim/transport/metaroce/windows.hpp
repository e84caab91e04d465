#pragma once

#include <vector>

#include "core/prefetch.hpp"
#include "transport/metaroce/settings.hpp"

namespace fabricsim {

/// A QP's window (QWND) and how it is shared among the paths (FWND), in packets: sections 6.1, 6.3 and 7.4.
class PathWindows {
 public:
  struct Ack {
    unsigned path;
    int packets;
    int marks;
    bool window_used;    ///< More than half of the path's window, so the QP's may grow.
    bool window_filled;  ///< Recently, so the path may be given that growth.
    bool faster_than_average;
    PathMask drained;  ///< Paths with nothing outstanding, which may be opened anew.
  };

  PathWindows(const WindowRules& rules, int paths, int max_path_window, double initial_cap);

  int of(unsigned path) const { return windows_[path]; }
  void prefetch() const { prefetch_object(windows_.data(), 1); }
  int whole() const { return whole_; }
  double total() const { return whole_ + fraction_; }
  /// Paths whose window is not 0.
  PathMask active() const { return active_; }

  /// The one path besides the acknowledged one whose window an ACK can have changed.
  unsigned last_awarded() const { return last_awarded_; }

  /// In fast start a packet needs no window: sending it makes one.
  bool in_fast_start() const { return fast_start_; }
  PathMask fast_start_choices(PathMask among) const;
  void grow_by_sending(unsigned path);
  void end_fast_start() { fast_start_ = false; }
  void restart();

  void set_cap(double packets) { cap_ = std::max({packets, 1.0 * rules_.min_window, 1.0 * rules_.least_cap}); }
  void on_ack(const Ack& ack);
  void on_loss(unsigned path, int packets);
  /// Cuts the window of a path that has moved to another port. That port is in full use, so the path could not use it.
  void on_displaced(unsigned path);

 private:
  void change(unsigned path, int packets);
  void cut(unsigned path, double packets, int floor = 0);
  void drain_to_cap(const Ack& ack);
  void award(const Ack& ack);
  void consider_opening(PathMask drained);

  const WindowRules& rules_;
  std::vector<std::int16_t> windows_;
  PathMask active_ = 0;
  int max_path_window_;
  int whole_ = 0;
  double fraction_ = 0;  ///< Belongs to no path, and may pass 1 while none can claim it.
  double cap_ = 0;
  std::optional<unsigned> opening_;
  unsigned last_awarded_ = 0;
  bool fast_start_ = true;
};

}  // namespace fabricsim
