#include "main/command_line.hpp"

int main(int argc, char** argv) { return fabricsim::run_command_line({argv + 1, argv + argc}); }
