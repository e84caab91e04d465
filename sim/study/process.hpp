#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace fabricsim {

/// Forks. The child leaves SIGINT and SIGTERM to its parent, and does not outlive it.
pid_t fork_dependant();

/// Returns what a system call returned. Throws std::system_error if that is a failure.
int checked(int returned, const char* call);
bool write_all(int file, std::string_view bytes);
std::string read_all(int file);

struct ProgramResult {
  static constexpr int not_found = 127;
  int status;
  std::string output;
};
enum class Output : std::uint8_t { shown, captured };

/// Runs a program from PATH to its end. Captured output has both stdout and stderr.
ProgramResult run_program(std::vector<std::string> arguments, Output output);

/// This process's own, by name.
std::map<std::string, std::string> environment_variables();

/// As one word of a shell's command.
std::string for_shell(const std::string& word);

}  // namespace fabricsim
