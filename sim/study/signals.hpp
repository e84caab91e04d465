#pragma once

#include <csignal>

namespace fabricsim {

/// Holds back requests to stop, and news of children, for as long as it lives.
class Signals {
 public:
  Signals() {
    sigemptyset(&awaited_);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM}) sigaddset(&awaited_, number);
    sigprocmask(SIG_BLOCK, &awaited_, &before_);
  }
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  /// Until a child ends or a moment has passed. Returns false if the user wants to stop.
  bool wait() {
    const timespec moment{0, 250'000'000};
    const int number = sigtimedwait(&awaited_, nullptr, &moment);
    return number != SIGINT && number != SIGTERM;
  }

 private:
  sigset_t awaited_{};
  sigset_t before_{};
};

}  // namespace fabricsim
