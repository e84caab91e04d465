#pragma once

#include <simgrid/forward.h>

#include "workload/program_job.hpp"

namespace fabricsim {

/// Builds the platform in an engine that has `Platform::configuration`, and returns the program's hosts.
using SetUp = std::function<std::vector<simgrid::s4u::Host*>(simgrid::s4u::Engine&)>;

/// What one run gives a user's program.
struct Launch {
  const Program& program;
  const Host& server;
  std::uint64_t seed;
  SetUp set_up;
};

/// Runs a user's program in this process, and returns its exit status, unless the program ends the process first.
using Launcher = std::function<int(const Launch&)>;

/// `command` is the path of a program that smpicc built, and its arguments. Throws InputError if it is no such thing.
Launcher make_mpi_launcher(std::vector<std::string> command);

}  // namespace fabricsim
