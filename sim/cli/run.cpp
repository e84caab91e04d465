#include <fmt/core.h>

#include <algorithm>

#include "cli/analysis.hpp"
#include "cli/execution.hpp"
#include "cli/program.hpp"
#include "cli/results_table.hpp"
#include "cli/warnings.hpp"
#include "study/checks.hpp"
#include "study/process.hpp"
#include "study/result_files.hpp"

namespace fabricsim {
namespace {

/// Returns whether none was missed.
bool report_checks(const std::vector<Verdict>& verdicts) {
  if (verdicts.empty()) return true;
  const auto count = [&](Verdict::Outcome outcome) { return std::ranges::count(verdicts, outcome, &Verdict::outcome); };
  fmt::print("\n");
  for (const Verdict& verdict : verdicts) {
    if (verdict.outcome == Verdict::Outcome::missed) {
      fmt::print("{} {}\n", alarming("EXPECTATION FAILED:"), verdict.message);
    }
  }
  const auto skipped = count(Verdict::Outcome::skipped);
  fmt::print("Expectations: {} met, {} missed{}\n", count(Verdict::Outcome::met), count(Verdict::Outcome::missed),
             skipped > 0 ? fmt::format(", {} skipped because their runs were left out", skipped) : "");
  return count(Verdict::Outcome::missed) == 0;
}

/// With only what decides the results.
std::string command_for(const RunOptions& options) {
  std::string command = "fabricsim run " + for_shell(options.study.file.string());
  for (const std::string& assignment : options.study.assignments) command += " --set " + for_shell(assignment);
  for (const std::string& design : options.study.designs) command += " --design " + for_shell(design);
  if (!options.program.empty()) command += " --";
  for (const std::string& word : options.program) command += " " + for_shell(word);
  return command;
}

bool is_acceptable(const Summary::Row& row, bool strict) {
  const JobResult& job = row.run->result->jobs[row.job];
  return strict ? job.status == Status::ok : is_verdict(job.status) && !job.is_programs_fault;
}

std::function<void()> waiting_notice(const std::filesystem::path& folder) {
  return [folder] { warn(fmt::format("another fabricsim is writing to {}; waiting for it to end", folder.string())); };
}

void save(OutputFolder& folder, const Study& study, const StudyRuns& all, const Summary& summary,
          const RunOptions& options) {
  stage_results(folder, study, all, summary, {options.study.title(study), command_for(options)});
  remove_stale_charts(folder.path());
  remove_stale_logs(folder.path());
  folder.commit();
}

/// A part of the results never replaces a whole.
ExitStatus save_interrupted(OutputFolder& folder, const Study& study, const StudyRuns& all, const RunOptions& options) {
  const auto is_finished = [](const Run& run) { return run.result.has_value(); };
  const auto finished =
      std::ranges::count_if(all.runs, is_finished) + std::ranges::count_if(all.at_range_ends, is_finished);
  const bool has_earlier = has_complete_results(folder.path());
  if (finished > 0 && !has_earlier) save(folder, study, all, Summary(study, all.runs), options);
  std::string message =
      fmt::format("interrupted: {} of {} runs had finished", finished, all.runs.size() + all.at_range_ends.size());
  if (finished > 0) message += " and are saved in " + folder.path().string();
  if (finished > 0 && !study.launcher) message += "; the same command runs the rest";
  fmt::print(stderr, "{}{}\n", message, has_earlier ? ". The earlier result files are untouched" : "");
  return exit_interrupted;
}

}  // namespace

Study StudyOptions::load() const {
  const std::filesystem::path found = find_scenario(file);
  return load(found, found.parent_path());
}

Study StudyOptions::load(const std::filesystem::path& source, const std::filesystem::path& folder) const {
  return Study(read_scenario(load_file(source), folder, assignments, designs));
}

ExitStatus run_command(const RunOptions& options) {
  Study study = options.study.load();
  study.launcher = choose_launcher(study, options);
  const Checks checks(study);
  if (!options.on_slurm) refuse_what_cannot_fit(study, options.allowance.memory);
  const std::filesystem::path path = options.output.empty() ? "results" / options.study.file.stem() : options.output;
  OutputFolder folder(path, result_file_names, waiting_notice(path));
  for (const std::string& warning : study.warnings()) warn(warning);

  const StudyRuns all = execute_missing(study, folder, options);
  if (!all.is_complete) return save_interrupted(folder, study, all, options);
  const Summary summary(study, all.runs);
  save(folder, study, all, summary, options);

  warn_of_results(study, all.runs);
  print_results(study, summary, Summary(study, all.at_range_ends, all.runs), options.study.title(study));
  const bool as_expected = report_checks(checks.judge(summary));
  fmt::print("\nResults: {}\n", (folder.path() / "summary.csv").string());
  if (study.launcher) fmt::print("The program's output: {}\n", (folder.path() / "output").string());
  if (!options.no_charts && !run_analysis("charts", folder.path(), options.language)) {
    warn("the results are saved, but their charts could not be drawn");
  }
  const bool acceptable =
      std::ranges::all_of(summary.rows(), [&](const Summary::Row& row) { return is_acceptable(row, options.strict); });
  return as_expected && acceptable ? exit_ok : exit_failure;
}

ExitStatus report_command(const std::filesystem::path& folder, const std::string& language) {
  for (const char* name : {"run.json", "summary.csv"}) {
    if (!std::filesystem::is_regular_file(folder / name)) {
      throw InputError(fmt::format("{} has no {}; give a folder that `fabricsim run` wrote", folder.string(), name));
    }
  }
  const OutputFolder held(folder, {}, waiting_notice(folder));
  return run_analysis("charts", folder, language) ? exit_ok : exit_failure;
}

}  // namespace fabricsim
