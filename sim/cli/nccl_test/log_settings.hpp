#pragma once

#include <map>

#include "cli/nccl_test/log_lines.hpp"

namespace fabricsim {

/// NCCL's variables and nccl-tests' flags, from the commands and the dumps of the environment that a log shows.
class LoggedSettings {
 public:
  void take(const LogLine& line);
  /// Gives a run that begins here all that is in force. What only one command set is then forgotten.
  void apply_to(LoggedRun& run);

 private:
  std::map<std::string, std::string> exported_;  ///< By name: NAME=value.
  std::vector<std::string> of_next_run_;
  std::set<std::string> flags_;
};

/// Those of nccl-tests' flags that are in use here, change real times, and are not modelled.
std::set<std::string> unmodelled_flags(const std::vector<std::string>& arguments);

}  // namespace fabricsim
