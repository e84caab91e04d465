#pragma once

#include "cli/nccl_test/simulation.hpp"

namespace fabricsim {

/// One form that a cause can take, as changes to the simulated cluster.
struct Hypothesis {
  enum class Chance : std::uint8_t {
    none,
    hashing,  ///< The seed decides how bad it is.
    loss,     ///< Its fault still lacks a rate.
  };

  std::string description;
  std::vector<std::string> changes;
  Chance chance = Chance::none;

  Hypothesis with_loss_rate(double rate) const;
};

/// A usual cause of a shortfall.
struct Suspect {
  std::string name;
  std::string confirmation;  ///< What to run on the real cluster.
  std::vector<Hypothesis> hypotheses;
};

/// Those that could slow this test, whose times without any are `healthy`.
std::vector<Suspect> usual_suspects(const TestSimulation& simulation, const Timings& healthy);

}  // namespace fabricsim
