// Runs an S4U program over fabricsim's network. The manual's page is s4u.md.

#pragma once

#include <simgrid/forward.h>

#include <cstdint>
#include <string>
#include <vector>

namespace fabricsim {

/// What one run gives the program.
struct Deployment {
  std::vector<simgrid::s4u::Host*> hosts;  ///< Those of the scenario's `s4u` job, in order.
  std::vector<std::string> args;           ///< That job's `args`, which a design or a sweep can change.
  std::uint64_t seed;
};

/// Takes the place of Engine::load_platform. `options` are those of `fabricsim run`, such as {"--set", "repeats=3"}.
///
/// Like fork, it returns more than once: for each run of the scenario, in a new process whose output is saved with the
/// results. The calling process writes the result files and the report, and exits as `fabricsim run` does.
[[gnu::visibility("default")]] Deployment load_platform(simgrid::s4u::Engine& engine, const std::string& scenario,
                                                        const std::vector<std::string>& options = {});

}  // namespace fabricsim
