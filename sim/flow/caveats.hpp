#pragma once

#include "flow/transfers.hpp"

namespace fabricsim {

/// Warns of what a run met that flow fidelity represents only roughly, if that took a notable share of a job's time.
class Caveats {
 public:
  explicit Caveats(std::size_t jobs) : jobs_(jobs) {}

  /// Each transfer that begins is added when it ends.
  void begin(std::size_t job);
  void add(std::size_t job, const Transfer& transfer, Time end);
  std::vector<std::string> list() const;

 private:
  /// Seconds, summed over a job's transfers.
  struct Times {
    double all = 0;
    RoughSeconds rough;
    std::int64_t under_way = 0;  ///< Transfers.
  };

  std::vector<Times> jobs_;
  std::int64_t under_way_ = 0;
  std::size_t last_job_ = 0;  ///< To end a transfer, at `last_end_`.
  Time last_end_{};
  Time end_of_other_job_{};
};

}  // namespace fabricsim
