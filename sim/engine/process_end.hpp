#pragma once

#include <functional>

namespace fabricsim {

/// A user's program runs in the simulator's process, and can end it. From now on, one of these is called first, once.
void before_process_ends(std::function<void(int signal)> on_crash, std::function<void(int status)> on_exit);

}  // namespace fabricsim
