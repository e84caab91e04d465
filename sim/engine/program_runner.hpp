#pragma once

#include <map>

#include "engine/job_runner.hpp"
#include "engine/platform.hpp"
#include "workload/program_job.hpp"

namespace fabricsim {

/// Joins a user's program to its job: it sends the actors' communications over the network, and gives the job its
/// verdict.
class ProgramRunner {
 public:
  ProgramRunner(JobRunner& job, ProgramTraffic& traffic, Platform& platform);
  ProgramRunner(const ProgramRunner&) = delete;
  ProgramRunner& operator=(const ProgramRunner&) = delete;

  /// Every actor that is created from now on belongs to the program.
  void adopt_new_actors();

  bool is_rank_running() const;
  [[noreturn]] void end_running_rank(int status);

  // The process is ending, so these two leave SimGrid alone. They may be called from a signal's handler.
  void on_crash(int signal);
  void on_exit(int status);

  /// Adds how the program ended to its job's result.
  void amend(JobResult& result) const;

 private:
  struct Message {
    HostId from;
    HostId to;
    Bytes size;
    std::unique_ptr<Communication> communication;
  };

  struct Actor {
    s4u::Actor* actor;
    std::string name;  ///< A rank's is its number.
    std::string host;
  };

  bool is_mpi() const { return traffic_.program.kind == "mpi"; }
  void on_creation(s4u::Actor& actor);
  void start();
  void send(std::uint64_t id);
  void check_soon();
  void check();
  void fail(Status status, const std::string& reason);
  void stop();
  std::string name_actors(const std::map<aid_t, Actor>& actors) const;

  JobRunner& job_;
  ProgramTraffic& traffic_;
  std::map<aid_t, Actor> actors_;       ///< Those that have not ended.
  std::map<aid_t, Actor> unfinalized_;  ///< Ranks that ended without MPI_Finalize.
  std::map<std::uint64_t, Message> messages_;
  std::uint64_t messages_begun_ = 0;
  s4u::SemaphorePtr job_started_ = s4u::Semaphore::create(0);
  std::size_t ranks_held_ = 0;
  bool has_started_ = false;
  bool is_check_due_ = false;
  bool is_process_ending_ = false;
  bool is_at_fault_ = false;
  std::string waiting_;       ///< Who had not ended when the verdict came.
  std::string late_failure_;  ///< What went wrong after that.
};

}  // namespace fabricsim
