#include "engine/process_end.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

namespace fabricsim {

void before_exit(std::function<void(int status)> action) {
  using Action = std::function<void(int)>;
  ::on_exit([](int status, void* kept) { (*std::unique_ptr<Action>(static_cast<Action*>(kept)))(status); },
            new Action(std::move(action)));
}

void before_crash(std::function<void(int signal)> action) {
  static std::function<void(int)> pending = std::move(action);
  // The crash may be a rank's overflowing its stack.
  static std::vector<char> stack(std::size_t{1} << 20U);
  const stack_t spare{.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  sigaltstack(&spare, nullptr);
  struct sigaction handling{};
  handling.sa_flags = SA_ONSTACK;
  // What this does is not safe if the program has damaged the heap. If it hangs or crashes, the run has no result, and
  // the parent reports that.
  handling.sa_handler = [](int signal) {
    constexpr unsigned patience_seconds = 20;
    alarm(patience_seconds);
    if (const auto once = std::exchange(pending, nullptr)) once(signal);
    std::ignore = std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) sigaction(signal, &handling, nullptr);
}

}  // namespace fabricsim
