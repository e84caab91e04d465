// `fabricsim run` goes on a stack of its own. Each run's process can then return to the program's main(), while all
// that the run needs stays alive on that stack.

#include <ucontext.h>
#include <unistd.h>
#include <xbt/log.h>

#include <csignal>
#include <fabricsim.hpp>
#include <simgrid/s4u/Engine.hpp>

#include "engine/platform.hpp"
#include "main/command_line.hpp"

namespace fabricsim {
namespace {

/// Returns only in a run's process, when `study` has called the function that it is given.
void run_on_own_stack(const std::function<void(const std::function<void()>& return_to_caller)>& study) {
  constexpr std::size_t stack_size = 16 * MiB;
  static ucontext_t caller;
  static ucontext_t own;
  static std::function<void()> start;
  start = [study] {
    study([] {
      sigprocmask(SIG_SETMASK, nullptr, &caller.uc_sigmask);  // The run leaves interrupts to its parent.
      setcontext(&caller);
    });
  };
  getcontext(&own);
  own.uc_stack = {.ss_sp = new char[stack_size], .ss_flags = 0, .ss_size = stack_size};
  makecontext(&own, [] { start(); }, 0);
  swapcontext(&caller, &own);
}

}  // namespace

Deployment load_platform(s4u::Engine& engine, const std::string& scenario, const std::vector<std::string>& options) {
  static bool is_loaded = false;
  if (std::exchange(is_loaded, true)) throw std::logic_error("fabricsim::load_platform can be called only once");
  std::vector<std::string> words{"run", scenario};
  words.insert(words.end(), options.begin(), options.end());

  Deployment deployment{};
  run_on_own_stack([&](const std::function<void()>& return_to_caller) {
    _exit(run_command_line(words, [&](const Launch& launch) {
      xbt_log_control_set("xbt_cfg.thresh:warning");
      for (const std::string& setting : Platform::configuration(true)) s4u::Engine::set_config(setting);
      deployment = {launch.set_up(engine), launch.program.args, launch.seed};
      return_to_caller();
      return 0;
    }));
  });
  return deployment;
}

}  // namespace fabricsim
