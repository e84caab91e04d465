#pragma once

#include "cli/nccl_test/options.hpp"
#include "workload/nccl/settings.hpp"

namespace fabricsim {

/// Whether it is NAME=value.
bool is_variable(const std::string& word);
/// Whether this NCCL variable is one that the simulation follows.
bool is_modelled(const std::string& name);

/// What some variables mean for one collective.
struct Environment {
  std::vector<std::string> assignments;  ///< To a scenario's keys.
  std::set<std::string> excluded;        ///< Algorithms and protocols, besides any that the scenario leaves out.
  std::vector<std::string> followed;     ///< The variables that those come from.
  LeftOut left_out;
};

/// Of two with one name, the later wins. Throws InputError for a value that NCCL would refuse too.
Environment translate_environment(const std::vector<std::string>& variables, Collective collective);

}  // namespace fabricsim
