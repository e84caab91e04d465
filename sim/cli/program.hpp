#pragma once

#include "cli/commands.hpp"

namespace fabricsim {

/// How the study's MPI or S4U job is to be run; empty if it has none. Throws InputError if the command line and the
/// scenario do not agree on that.
Launcher choose_launcher(const Study& study, const RunOptions& options);

}  // namespace fabricsim
