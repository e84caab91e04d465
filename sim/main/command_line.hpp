#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/nccl_test/options.hpp"

namespace fabricsim {

/// Reads the arguments and carries out the command. Throws InputError and LocatedError.
ExitStatus dispatch(int argc, char** argv);

void add_nccl_test_options(CLI::App& command, NcclTestOptions& options);

/// Prints what a shell may offer for the last of the words that follow the program's name. Nothing means file names.
void print_completions(const CLI::App& program, const std::vector<std::string>& words);

}  // namespace fabricsim
