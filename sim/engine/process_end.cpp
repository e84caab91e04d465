#include "engine/process_end.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

namespace fabricsim {

void before_process_ends(std::function<void(int signal)> on_crash, std::function<void(int status)> on_exit) {
  static const auto crashed = std::move(on_crash);
  static const auto exited = std::move(on_exit);
  static bool has_ended = false;
  ::on_exit(
      [](int status, void* /*unused*/) {
        if (!std::exchange(has_ended, true)) exited(status);
      },
      nullptr);

  // The crash may be a rank's overflowing its stack.
  static std::vector<char> stack(std::size_t{1} << 20U);
  const stack_t spare{.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  sigaltstack(&spare, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK;
  // What this does is not safe if the program has damaged the heap. If it hangs or crashes, the run has no result, and
  // the parent reports that.
  action.sa_handler = [](int signal) {
    constexpr unsigned patience_seconds = 20;
    alarm(patience_seconds);
    if (!std::exchange(has_ended, true)) crashed(signal);
    std::ignore = std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) sigaction(signal, &action, nullptr);
}

}  // namespace fabricsim
