#pragma once

#include <vector>

#include "transport/metaroce/settings.hpp"

namespace fabricsim {

/// Which of the NIC's ports, and so which plane, each of a QP's paths uses: section 7.5.
class PathPorts {
 public:
  PathPorts(const QpSetup& setup, int paths, Time holdoff);

  PathMask paths_on(unsigned port) const { return usable_ == 1 ? ~PathMask{0} : paths_on_[port]; }
  PortMask ports_of(PathMask paths) const {
    return usable_ == 1 ? static_cast<PortMask>(paths != 0) : ports_of_many(paths);
  }

  /// Moves paths off ports that are down here or at the receiver, and back once the hold-off is over.
  /// Returns the paths that had to leave.
  PathMask update(Time now, PortMask local_up, PortMask remote_up) {
    if (usable_ == 1) return 0;
    const auto working = static_cast<PortMask>(usable_ & local_up & (ports_correspond_ ? remote_up : usable_));
    return working != working_ || now >= review_at_ ? review(now, working) : 0;
  }

  /// For a path that keeps timing out.
  void move_away(Time now, unsigned path);

 private:
  struct Placement {
    unsigned home;
    unsigned port;
    Time may_return_at;
  };

  PortMask ports_of_many(PathMask paths) const;
  PathMask review(Time now, PortMask working);
  void place(unsigned path, unsigned port);
  unsigned next_target(unsigned avoid);

  PortMask usable_;
  PortMask working_;
  bool ports_correspond_;
  unsigned last_target_ = 0;
  Time holdoff_;
  Time review_at_ = never;
  std::vector<Placement> placements_;
  std::vector<PathMask> paths_on_;
};

}  // namespace fabricsim
