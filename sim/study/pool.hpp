#pragma once

#include "study/study.hpp"

namespace fabricsim {

struct Progress {
  std::size_t finished;
  std::size_t runs;
  double share_done;  ///< Of the work that there was to do, counting the runs under way.
};

/// How much of the machine a study may take. Whatever is not given is all that there is.
struct ResourceLimits {
  std::optional<std::size_t> parallel{};  ///< Runs at a time.
  std::optional<std::size_t> threads{};   ///< For each run; otherwise it gets the cores that no other run needs.
  std::optional<Bytes> memory{};
};

struct Watchers {
  std::function<void(const Progress&)> on_progress = [](const Progress& /*progress*/) {};
  std::function<void(const Run&)> on_finished = [](const Run& /*run*/) {};
};

/// Those without a result, longest first.
std::vector<Run*> missing_runs(const Study& study, std::vector<Run>& runs);

/// Gives a result to each run that has none. Returns false if SIGINT or SIGTERM cut that short.
bool execute(const Study& study, std::vector<Run>& runs, const ResourceLimits& allowance, const Watchers& watchers);

}  // namespace fabricsim
