// A user's program runs in the simulator's process, and can end it.

#pragma once

#include <functional>

namespace fabricsim {

/// If `action` throws, the process goes on, and this can be called again.
void before_exit(std::function<void(int status)> action);
/// The process ends when `action` returns.
void before_crash(std::function<void(int signal)> action);

}  // namespace fabricsim
