#pragma once

#include "study/study.hpp"

namespace fabricsim {

struct Progress {
  std::size_t finished;
  std::size_t runs;
  double share_done;  ///< Of the work, counting the runs under way.
};

/// Gives each run its result, `parallel` at a time. Returns false if SIGINT or SIGTERM cut that short.
bool execute(const Study& study, std::vector<Run>& runs, std::size_t parallel,
             const std::function<void(const Progress&)>& on_progress);

}  // namespace fabricsim
