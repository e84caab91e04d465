#pragma once

#include "flow/transfers.hpp"

namespace fabricsim {

/// Warns of what a run met that flow fidelity represents only roughly, if that took a notable share of a job's time.
class Caveats {
 public:
  explicit Caveats(std::size_t jobs) : jobs_(jobs) {}

  void add(std::size_t job, const Transfer& transfer, Time end);
  std::vector<std::string> list() const;

 private:
  /// Seconds, summed over a job's transfers.
  struct Times {
    double all = 0;
    RoughSeconds rough;
  };

  std::vector<Times> jobs_;
};

}  // namespace fabricsim
