#include <unistd.h>

#include <csignal>

#include "main/command_line.hpp"

namespace {

int complain(const std::exception& error, fabricsim::ExitStatus status) {
  std::ignore = std::fprintf(stderr, "error: %s\n", error.what());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace fabricsim;
  // Whatever must not be cut short holds this signal back.
  std::ignore = std::signal(SIGINT, [](int /*number*/) { _exit(exit_interrupted); });
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead, as on a full disk.
  try {
    const ExitStatus status = dispatch(argc, argv);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
    return status;
  } catch (const LocatedError& error) {
    return complain(error, exit_bad_input);
  } catch (const InputError& error) {
    return complain(error, exit_bad_input);
  } catch (const std::exception& error) {
    return complain(error, exit_failure);
  }
}
