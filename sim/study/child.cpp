#include "study/child.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <utility>

#include "study/packing.hpp"
#include "study/process.hpp"

namespace fabricsim {
namespace {

constexpr int out_of_memory = EX_OSERR;

RunResult run_with_twin(const Experiment& experiment, std::uint64_t seed, const SimulationOptions& options) {
  // The twin goes first: a process that has used SimGrid cannot fork another run.
  const std::unique_ptr<Experiment> healthy = experiment.without_faults();
  const RunResult twin = Child(*healthy, seed, {.scheduling = options.scheduling}).collect();
  if (twin.has_crashed()) return crashed(experiment, twin.jobs.front().detail);
  RunResult result = simulate(experiment, seed, options);
  for (std::size_t index = 0; index < twin.jobs.size(); ++index) {
    const JobResult& job = twin.jobs[index];
    if (job.status == Status::ok) result.jobs[index].time_without_faults = job.end.value() - job.start.value();
  }
  return result;
}

[[noreturn]] void run_and_exit(const Experiment& experiment, std::uint64_t seed, const SimulationOptions& options,
                               bool with_healthy_twin, int file) {
  // If memory runs out, the kernel is to kill a run, and not the process that holds all the results.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // An exception could not get out of SimGrid, nor be put into words with no memory left.
  std::set_new_handler([] { _exit(out_of_memory); });
  std::string packed;
  try {
    packed = pack(with_healthy_twin ? run_with_twin(experiment, seed, options) : simulate(experiment, seed, options));
  } catch (const std::bad_alloc&) {
    _exit(out_of_memory);
  } catch (const std::exception& error) {
    packed = pack(crashed(experiment, std::string("internal error: ") + error.what()));
  }
  _exit(write_all(file, packed) ? EX_OK : EX_IOERR);
}

RunResult outcome_of(const Experiment& experiment, int status, int file) {
  if (WIFSIGNALED(status)) {
    return crashed(experiment, fmt::format("the run's process ended on a signal: {}{}", strsignal(WTERMSIG(status)),
                                           WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : ""));
  }
  if (WEXITSTATUS(status) == out_of_memory) return crashed(experiment, "the run ran out of memory");
  // That is no fault of the run's, and must not be written over earlier results as if it were.
  if (WEXITSTATUS(status) == EX_IOERR) throw std::runtime_error("a run's result is beyond the limit on a file's size");
  lseek(file, 0, SEEK_SET);
  std::optional<RunResult> result = unpack(read_all(file));
  return result ? std::move(*result) : crashed(experiment, "the run's process ended without a result");
}

}  // namespace

RunResult crashed(const Experiment& experiment, const std::string& reason) {
  RunResult result;
  result.jobs.assign(experiment.jobs().size(), {.status = Status::error, .detail = reason});
  result.is_flow = experiment.is_flow();
  return result;
}

Child::Child(const Experiment& experiment, std::uint64_t seed, const SimulationOptions& options, bool with_healthy_twin)
    : experiment_(experiment),
      result_file_(checked(memfd_create("result", MFD_CLOEXEC), "memfd_create")),
      pid_(fork_dependant()) {
  if (pid_ == 0) run_and_exit(experiment, seed, options, with_healthy_twin, result_file_);
}

Child::~Child() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(result_file_);
}

bool Child::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

RunResult Child::collect() {
  int status = 0;
  rusage usage{};
  checked(wait4(std::exchange(pid_, 0), &status, 0, &usage), "wait4");

  RunResult result = outcome_of(experiment_, status, result_file_);
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  result.is_flow = experiment_.is_flow();
  result.cpu_seconds = seconds(usage.ru_utime) + seconds(usage.ru_stime);
  result.peak_memory = usage.ru_maxrss * KiB;
  return result;
}

}  // namespace fabricsim
