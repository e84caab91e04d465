#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/nccl_test/options.hpp"

namespace fabricsim {

/// Carries out the command that follows the program's name, and prints any error.
ExitStatus run_command_line(const std::vector<std::string>& arguments, Launcher s4u_launcher = {});

void add_nccl_test_options(CLI::App& command, NcclTestOptions& options);

/// Prints what a shell may offer for the last of the words that follow the program's name. Nothing means file names.
void print_completions(const CLI::App& program, const std::vector<std::string>& words);

}  // namespace fabricsim
