#include "study/slurm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "core/text.hpp"
#include "study/child.hpp"
#include "study/process.hpp"
#include "study/signals.hpp"

namespace fabricsim {
namespace {

namespace fs = std::filesystem;

struct ArrayTask {
  std::vector<Run*> runs;
  double seconds = 0;
};

/// Short runs share a task, since each costs the scheduler a second or more.
std::vector<ArrayTask> deal_tasks(const Study& study, const std::vector<Run*>& longest_first, std::size_t most) {
  constexpr double worth_a_task = 20;
  double seconds = 0;
  for (const Run* run : longest_first) seconds += study.cost(*run).cpu_seconds;
  const auto wanted = static_cast<std::size_t>(std::max(seconds / worth_a_task, 8.0));
  std::vector<ArrayTask> tasks(std::min({wanted, most, longest_first.size()}));
  for (Run* run : longest_first) {
    ArrayTask& lightest = *std::ranges::min_element(tasks, {}, &ArrayTask::seconds);
    lightest.runs.push_back(run);
    lightest.seconds += study.cost(*run).cpu_seconds;
  }
  return tasks;
}

void write_task_file(const fs::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  }
}

/// Without the user's SQUEUE_* and SCANCEL_* variables, whose filters could hide the job.
std::vector<std::string> unfiltered(const std::string& program) {
  std::vector<std::string> command{"env"};
  for (const auto& [name, value] : environment_variables()) {
    if (name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_")) command.insert(command.end(), {"-u", name});
  }
  command.push_back(program);
  return command;
}

enum class JobState : std::uint8_t { live, ended, failed };

class ArrayJob {
 public:
  ArrayJob(const Study& study, const RunStore& store, const SlurmArray& array, std::vector<ArrayTask> tasks)
      : study_(study), store_(store), array_(array), tasks_(std::move(tasks)) {}

  void submit(const ResourceLimits& allowance) {
    for (std::size_t index = 0; index < tasks_.size(); ++index) {
      std::string names;
      for (const Run* run : tasks_[index].runs) names += store_.name_of(*run) + "\n";
      write_task_file(array_.folder / fmt::format("{}.runs", index), names);
    }
    std::string script = "#!/bin/sh\nexec";
    for (const std::string& word : array_.command) script += " " + for_shell(word);
    script += fmt::format(" {}/\"$SLURM_ARRAY_TASK_ID\".runs\n", for_shell(array_.folder));
    write_task_file(array_.folder / "task.sh", script);

    const ProgramResult answer = run_program(sbatch_command(allowance), Output::captured);
    if (answer.status == ProgramResult::not_found) throw InputError("--slurm needs sbatch, which is not on PATH");
    // The last line is "ID" or "ID;CLUSTER"; notices may come before it.
    const std::vector<std::string> job = split(split(trim(answer.output), "\n").back(), ";");
    if (answer.status != 0 || !is_digits(job.front())) {
      const std::string reason = lower_case(answer.output);
      const bool is_too_long = reason.find("array") != std::string::npos || reason.find("limit") != std::string::npos;
      throw InputError(fmt::format(
          "sbatch did not take the job: {}{}", trim(answer.output),
          is_too_long ? fmt::format("\nIt has {}; `--array N` makes at most N", counted(tasks_.size(), "task")) : ""));
    }
    id_ = job.front();
    if (job.size() > 1) cluster_ = job[1];
    if (array_.on_submitted) array_.on_submitted(id_, tasks_.size());
  }

  void cancel() const { ask("scancel", {id_}, Output::shown); }

  /// `failed` only if no task completed. A controller that does not answer is given the benefit of the doubt.
  JobState state() const {
    static const std::set<std::string> failures{"CANCELLED", "FAILED",   "TIMEOUT",   "OUT_OF_MEMORY",
                                                "NODE_FAIL", "DEADLINE", "BOOT_FAIL", "PREEMPTED"};
    const ProgramResult answer =
        ask("squeue", {"--noheader", "--states=all", "--format=%i %T", "--jobs", id_}, Output::captured);
    if (answer.status != 0) {
      return answer.output.find("Invalid job id") == std::string::npos ? JobState::live : JobState::ended;
    }
    std::set<JobState> states;
    for (const std::string& line : split(answer.output, "\n")) {
      const std::vector<std::string> words = split(line, " ");
      if (split(words.front(), "_").front() != id_) continue;
      states.insert(failures.contains(words.back()) ? JobState::failed
                    : words.back() == "COMPLETED"   ? JobState::ended
                                                    : JobState::live);
    }
    return states.empty() ? JobState::ended : *states.begin();
  }

  Progress progress(std::size_t all_runs) const {
    Progress progress{all_runs, all_runs, 0};
    double seconds = 0;
    for (const ArrayTask& task : tasks_) {
      seconds += task.seconds;
      for (const Run* run : task.runs) {
        progress.finished -= run->result ? 0 : 1;
        progress.share_done += run->result ? study_.cost(*run).cpu_seconds : 0;
      }
    }
    progress.share_done /= seconds;
    return progress;
  }

  bool is_finished() const {
    return std::ranges::all_of(tasks_, [](const ArrayTask& task) {
      return std::ranges::all_of(task.runs, [](const Run* run) { return run->result.has_value(); });
    });
  }

  void give_up_on_the_rest() {
    for (std::size_t index = 0; index < tasks_.size(); ++index) {
      const std::string reason = fmt::format("Slurm task {}_{} ended without this run; its log is {}/{}.log", id_,
                                             index, array_.folder.string(), index);
      for (Run* run : tasks_[index].runs) {
        if (!run->result) run->result = crashed(*study_.case_of(*run).experiment, reason);
      }
    }
  }

 private:
  /// A job's id belongs to one cluster, and on another may be someone else's.
  ProgramResult ask(const std::string& program, const std::vector<std::string>& arguments, Output output) const {
    std::vector<std::string> command = unfiltered(program);
    if (!cluster_.empty()) command.push_back("--clusters=" + cluster_);
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_program(command, output);
  }

  /// The user's options come after ours, and so override them.
  std::vector<std::string> sbatch_command(const ResourceLimits& allowance) const {
    std::vector<std::string> command{"sbatch", "--job-name=fabricsim", "--output=%a.log",
                                     "--chdir=" + array_.folder.string()};
    const auto is_given = [&](std::string_view start) {
      return std::ranges::any_of(array_.options, [&](const std::string& option) { return option.starts_with(start); });
    };
    if (allowance.threads) command.push_back(fmt::format("--cpus-per-task={}", *allowance.threads));
    Bytes memory = 0;
    for (const ArrayTask& task : tasks_) {
      for (const Run* run : task.runs) memory = std::max(memory, study_.cost(*run).memory);
    }
    // A small run fits any site's default, and a site that does not count memory refuses every request for it.
    if (memory > 512 * MiB && !is_given("--mem")) command.push_back(fmt::format("--mem={}M", 2 * memory / MiB));
    command.insert(command.end(), array_.options.begin(), array_.options.end());
    const std::string limit = allowance.parallel ? fmt::format("%{}", *allowance.parallel) : "";
    command.insert(command.end(), {"--parsable", fmt::format("--array=0-{}{}", tasks_.size() - 1, limit),
                                   (array_.folder / "task.sh").string()});
    return command;
  }

  const Study& study_;
  const RunStore& store_;
  const SlurmArray& array_;
  std::vector<ArrayTask> tasks_;
  std::string id_;
  std::string cluster_;  ///< Empty for the local one.
};

}  // namespace

bool execute_on_slurm(const Study& study, std::vector<Run>& runs, const RunStore& store, const SlurmArray& array,
                      const ResourceLimits& allowance, const Watchers& watchers) {
  using Clock = std::chrono::steady_clock;
  Signals signals;
  ArrayJob job(study, store, array, deal_tasks(study, missing_runs(study, runs), array.most_tasks));
  if (job.is_finished()) return true;
  job.submit(allowance);

  // The longer a job has taken, the more rarely the controller and the file system are asked about it.
  const Clock::time_point began = Clock::now();
  for (Clock::time_point last_live = began; !job.is_finished();) {
    const Clock::time_point next = Clock::now() + std::clamp<Clock::duration>((Clock::now() - began) / 20, 1s, 30s);
    bool goes_on = true;
    while (goes_on && Clock::now() < next) goes_on = signals.wait();
    store.fetch(runs);
    watchers.on_progress(job.progress(runs.size()));
    if (!goes_on) {
      job.cancel();
      return false;
    }
    const JobState state = job.state();
    if (state == JobState::live) last_live = Clock::now();
    // NFS may show a folder as it was up to a minute ago.
    if (next - last_live > (state == JobState::failed ? 5s : 100s)) job.give_up_on_the_rest();
  }
  return true;
}

std::vector<Run> runs_of_task(const Study& study, const RunStore& store, const fs::path& list) {
  std::map<std::string, Run> by_name;
  for (std::size_t index = 0; index < study.count_with_range_ends(); ++index) {
    for (int repeat = 0; repeat < study.scenario().study.most_seeds(); ++repeat) {
      by_name.emplace(store.name_of(study.run_of(index, repeat)), study.run_of(index, repeat));
    }
  }
  std::vector<Run> runs;
  std::ifstream names(list);
  if (!names) throw InputError(fmt::format("cannot read {}; the results' folder must be shared", list.string()));
  for (std::string name; std::getline(names, name);) {
    if (!by_name.contains(name)) {
      throw InputError(
          "the program, or a file that the scenario names, has changed since the job was submitted; run it again");
    }
    runs.push_back(by_name.at(name));
  }
  return runs;
}

}  // namespace fabricsim
