#include "engine/program_runner.hpp"

#include <fmt/core.h>
#include <smpi/smpi.h>

#include <cstring>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include "core/text.hpp"

namespace fabricsim {
namespace {

/// Of the rank that is running.
bool has_finalized() {
  int flag = 0;
  PMPI_Finalized(&flag);
  return flag != 0;
}

}  // namespace

ProgramRunner::ProgramRunner(JobRunner& job, ProgramTraffic& traffic, Platform& platform)
    : job_(job), traffic_(traffic) {
  traffic.on_start = [this] { start(); };
  job.on_verdict = [this] { stop(); };
  platform.divert_communications([this](HostId from, HostId to, Bytes size, std::unique_ptr<Communication> begun) {
    messages_.emplace(++messages_begun_, Message{from, to, size, std::move(begun)});
    if (has_started_) send(messages_begun_);
  });
}

void ProgramRunner::adopt_new_actors() {
  s4u::Actor::on_creation_cb([this](s4u::Actor& actor) { on_creation(actor); });
  s4u::Actor::on_termination_cb([this](const s4u::Actor& actor) {
    if (actors_.erase(actor.get_pid()) > 0 && has_started_) check_soon();
  });
  // Each rank sleeps for a nanosecond in MPI_Init, which is where it can be held until its job starts.
  s4u::Actor::on_sleep_cb([this](const s4u::Actor& /*actor*/) {
    if (has_started_ || !is_mpi()) return;
    ++ranks_held_;
    job_started_->acquire();
  });
  s4u::Engine::on_deadlock_cb([this] { fail(Status::deadlock, "the program waits for what will never come"); });
}

void ProgramRunner::on_creation(s4u::Actor& actor) {
  const aid_t id = actor.get_pid();
  actors_[id] = {&actor, actor.get_name(), actor.get_host()->get_name()};
  if (job_.has_verdict()) late_failure_ = "the program made actors after all had ended; call Engine::run() only once";
  if (!is_mpi()) return;
  actor.on_exit([this, id](bool /*was_killed*/) {
    if (!has_finalized()) unfinalized_[id] = actors_.at(id);
  });
}

void ProgramRunner::start() {
  has_started_ = true;
  for (; ranks_held_ > 0; --ranks_held_) job_started_->release();
  for (std::uint64_t id = 1; id <= messages_begun_; ++id) send(id);
  check_soon();
}

void ProgramRunner::send(std::uint64_t id) {
  if (job_.has_verdict()) {
    late_failure_ = "the program sent a message after all its actors had ended";
    return job_.after({}, [this] { stop(); });
  }
  const auto on_arrived = [this, id] {
    if (const auto arrived = messages_.extract(id)) arrived.mapped().communication->finish();
    if (actors_.empty()) check_soon();
  };
  const Message& message = messages_.at(id);
  if (message.from == message.to) return traffic_.copy(message.size, on_arrived);

  const auto [from, to] = traffic_.choose_nics(message.from, message.to);
  const Experiment& experiment = job_.experiment();
  if (traffic_.is_connected(from, to) || !experiment.provisioning().routes().route(from, to).empty()) {
    return traffic_.send(from, to, message.size, on_arrived);
  }
  job_.after({}, [this, reason = fmt::format("{} is unreachable from {}: no route of switches joins them",
                                             experiment.topology().name(to), experiment.topology().name(from))] {
    fail(Status::failed, reason);
  });
}

/// After all else that happens at this moment, which may create actors or end more.
void ProgramRunner::check_soon() {
  if (job_.has_verdict() || std::exchange(is_check_due_, true)) return;
  job_.after({}, [this] { check(); });
}

void ProgramRunner::check() {
  is_check_due_ = false;
  if (!unfinalized_.empty()) {
    return fail(Status::failed, name_actors(unfinalized_) + " ended without MPI_Finalize, as after exit or MPI_Abort");
  }
  const auto is_working = [](const auto& entry) { return !entry.second.actor->is_daemon(); };
  if (std::ranges::any_of(actors_, is_working)) return;
  // Communications that main() itself began have no actor to wait for them.
  const auto is_under_way = [](const auto& entry) { return entry.second.communication->is_under_way(); };
  if (!actors_.empty() || std::ranges::none_of(messages_, is_under_way)) job_.finish();
}

void ProgramRunner::fail(Status status, const std::string& reason) {
  if (job_.has_verdict()) return;
  is_at_fault_ = true;
  job_.cut_short(status, reason);
}

/// As mpirun does, when one rank has failed.
void ProgramRunner::stop() {
  if ((has_started_ || is_process_ending_) && !actors_.empty()) waiting_ = name_actors(actors_);
  if (is_process_ending_) return;
  for (const Actor& each : std::views::values(actors_)) each.actor->kill();
  for (Message& message : std::views::values(messages_)) message.communication->cancel();
  messages_.clear();
}

/// The C library's exit is what Fortran's `stop` calls. In a real job it would end only that rank.
void ProgramRunner::end_running_rank(int status) {
  if (status != 0) late_failure_ = fmt::format("rank {} exited with status {}", s4u::this_actor::get_name(), status);
  s4u::this_actor::exit();
}

bool ProgramRunner::is_rank_running() const {
  return is_mpi() && !actors_.empty() && !s4u::Actor::is_maestro() && actors_.contains(s4u::this_actor::get_pid());
}

void ProgramRunner::on_crash(int signal) {
  is_process_ending_ = true;
  const auto running = std::ranges::find(actors_, s4u::Actor::is_maestro() ? nullptr : s4u::Actor::self(),
                                         [](const auto& entry) { return entry.second.actor; });
  const std::string culprit = running == actors_.end() ? "the program" : name_actors({*running});
  const std::string reason = fmt::format("{} crashed: {}", culprit, strsignal(signal));
  if (running != actors_.end()) actors_.erase(running);
  if (job_.has_verdict()) late_failure_ = reason;
  fail(Status::failed, reason);
}

void ProgramRunner::on_exit(int status) {
  is_process_ending_ = true;
  if (status != 0) late_failure_ = fmt::format("the program exited with status {}", status);
  fail(Status::failed, "its process ended before the simulation did");
}

void ProgramRunner::amend(JobResult& result) const {
  std::vector<std::string> parts{late_failure_, result.detail};
  if (result.status != Status::ok && !waiting_.empty()) parts.push_back("still waiting: " + waiting_);
  std::erase(parts, "");
  result.detail = join(parts, "; ");
  result.is_programs_fault = is_at_fault_ || (result.status == Status::ok && !late_failure_.empty());
  if (result.status == Status::ok && result.is_programs_fault) result.status = Status::failed;
}

/// "rank 2 on host2, rank 3 on host3 and 60 other ranks".
std::string ProgramRunner::name_actors(const std::map<aid_t, Actor>& actors) const {
  constexpr std::size_t most_named = 8;
  const char* const noun = is_mpi() ? "rank" : "actor";
  std::vector<std::string> names;
  for (const Actor& each : std::views::values(actors) | std::views::take(most_named)) {
    names.push_back(fmt::format("{} {} on {}", noun, is_mpi() ? each.name : "'" + each.name + "'", each.host));
  }
  const std::size_t others = actors.size() - names.size();
  return join(names, ", ") + (others > 0 ? " and " + counted(others, std::string("other ") + noun) : "");
}

}  // namespace fabricsim
