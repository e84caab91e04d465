#include "cli/nccl_test/log.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/nccl_test/log_lines.hpp"
#include "cli/nccl_test/log_settings.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace fabricsim {
namespace {

std::string read_log_text(const std::filesystem::path& file) {
  std::string bytes = read_bytes(file);
  try {
    return decode_text(bytes);
  } catch (const InputError& /*refusal*/) {
    // Other programs write stray bytes into a job's log, which need not spoil its table.
    return bytes;
  }
}

/// Tasks that each ran a test of their own print at the same time, and only their labels keep them apart.
void sort_by_task(std::vector<LogLine>& lines) {
  std::map<std::string, std::set<LogLine::Kind>> kinds;
  for (const LogLine& line : lines) kinds[line.label].insert(line.kind);
  std::erase_if(kinds, [](const auto& task) {
    return !task.second.contains(LogLine::Kind::heading) || !task.second.contains(LogLine::Kind::row);
  });
  if (kinds.size() < 2) return;
  std::string task;
  for (LogLine& line : lines) {
    if (line.kind < LogLine::Kind::gap && kinds.contains(line.label)) task = line.label;
    line.label = task;
  }
  std::ranges::stable_sort(lines, {}, &LogLine::label);
}

/// Empty if there is none.
std::string word_after(const LogLine& line, std::string_view key) {
  const auto found = std::ranges::find(line.words, key);
  return line.words.end() - found > 1 ? found[1] : "";
}

class RunSplitter {
 public:
  void take(const LogLine& line) {
    using enum LogLine::Kind;
    const bool has_rank_already = line.kind == device && run().devices.contains(as_count(line.words[1]).value_or(-1));
    if (line.kind <= heading &&
        (line.kind < reached_ || (line.kind == reached_ && (line.kind != device || has_rank_already)))) {
      if (!repeats_heading(line)) begin_run(line);
    }
    if (line.kind == row) take_row(line);
    if (line.kind <= last) reached_ = line.kind;
    if (run().line == 0 && line.kind <= last) run().line = line.number;
    take_message(line);
    if (line.kind == start && line.words.size() > 3) run().program = line.words[3];
    if (line.kind == settings) take_settings(line);
    if (line.kind == device) take_device(line);
    if (line.kind == heading) run().has_cpu_times = std::ranges::count(line.words, "cputime") > 0;
    if (line.kind == check) run().failed_check = as_count(word_after(line, ":")) > 0;
    if (line.kind == check || line.kind == last) run().has_ended = true;
    if (line.kind == gap && reached_ == device) run().may_have_more_ranks = true;
    if (line.kind == other) take_other(line);
  }

  std::vector<LoggedRun> finish() {
    // A README may show only a heading.
    std::erase_if(runs_,
                  [](const LoggedRun& one) { return one.rows.empty() && one.devices.empty() && one.program.empty(); });
    std::ranges::stable_sort(runs_, {}, &LoggedRun::line);
    return std::move(runs_);
  }

 private:
  LoggedRun& run() { return runs_.back(); }

  /// A log that has both stdout and a copy of it, or a paste of several screens.
  bool repeats_heading(const LogLine& line) const {
    return line.kind == LogLine::Kind::heading && reached_ == line.kind;
  }

  void begin_run(const LogLine& line) {
    runs_.emplace_back().line = line.number;
    run().mentioned_program = std::exchange(mentioned_, "");
    settings_.apply_to(run());
  }

  /// NCCL speaks while a run sets up, which may be before its first line. A command always comes before it.
  void take_message(const LogLine& line) {
    const bool is_running = reached_ != nothing_yet && !run().has_ended;
    if (is_running && !line.variable.empty()) {
      run().variables.push_back(line.variable);
    } else if (line.kind >= LogLine::Kind::gap || !line.variable.empty()) {
      settings_.take(line);
    }
    if (!is_running) return;
    if (line.nics > 0 && (run().fewest_nics == 0 || line.nics < run().fewest_nics)) run().fewest_nics = line.nics;
    run().uses_sockets = run().uses_sockets || line.says_sockets;
  }

  void take_row(const LogLine& line) {
    LoggedRow row = read_row(line);
    if (run().has_ended || reached_ == nothing_yet) {
      begin_run(line);
    } else if (starts_table(run(), row)) {
      run().has_ended = true;
      runs_.push_back(run());
      run().rows.clear();
      run().line = line.number;
      run().has_ended = false;
    }
    run().rows.push_back(std::move(row));
  }

  void take_settings(const LogLine& line) {
    run().gpus_per_thread = as_count(word_after(line, "nGpus")).value_or(1);
    if (as_count(word_after(line, "graph:")) > 0) run().unmodelled.insert("-G");
    const auto aggregated = std::ranges::find(line.words, "agg");
    if (line.words.end() - aggregated > 2 && as_count(aggregated[2]) > 1) run().unmodelled.insert("-m");
  }

  void take_device(const LogLine& line) {
    const auto index = std::ranges::find(line.words, "device");
    const std::optional<int> rank = as_count(line.words[1]);
    if (!rank || line.words.end() - index < 2) return;
    const auto name =
        std::find_if(index + 2, line.words.end(), [](const std::string& word) { return !word.starts_with('['); });
    run().devices[*rank] = {as_count(word_after(line, "Group")).value_or(0), word_after(line, "on"),
                            as_count(index[1]).value_or(0), join({name, line.words.end()}, " "),
                            join({index + 2, name}, "")};
    run().may_have_more_ranks = false;
  }

  void take_other(const LogLine& line) {
    if (reached_ == LogLine::Kind::row) read_halves(line.words, run().rows.back());
    const std::string said = word_after(line, "Test");
    const bool has_failed = said == "NCCL" || said == "CUDA" || said == "failure" || said == "timeout";
    if (has_failed && run().failure.empty() && !run().has_ended) {
      run().failure = join(line.words, " ").substr(0, 200);
    }
    if (word_after(line, "Blocking") == "Enabled:") run().unmodelled.insert("-z");
    if (!word_after(line, "concluded:").empty()) {
      run().has_ended = true;
      if (run().program.empty()) run().program = word_after(line, "concluded:");
      return;
    }
    for (const std::string& word : line.words) {
      if (word.ends_with("_perf") || word.ends_with("_perf_mpi")) mentioned_ = word;
    }
  }

  /// After every kind of line that a run has, so that any of them begins one.
  static constexpr LogLine::Kind nothing_yet = LogLine::Kind::other;

  std::vector<LoggedRun> runs_{1};
  LogLine::Kind reached_ = nothing_yet;
  std::string mentioned_;
  LoggedSettings settings_;
};

std::vector<LoggedRun> read_text_log(const std::string& text) {
  std::vector<LogLine> lines = split_log(text);
  sort_by_task(lines);
  RunSplitter splitter;
  for (const LogLine& line : lines) splitter.take(line);
  return splitter.finish();
}

}  // namespace

bool starts_table(const LoggedRun& run, const LoggedRow& row) {
  if (run.rows.empty()) return false;
  const LoggedRow& last = run.rows.back();
  // Sizes are rounded, so one run can print a size twice.
  const bool may_repeat = row.size == 0 || (row.count < 1'000'000 && run.gpus_per_thread > 0);
  const bool is_cut = row.halves.empty() || last.halves.empty();
  return row.size < last.size || (row.size == last.size && !may_repeat) ||
         (!is_cut && (row.type != last.type ||
                      (row.reduction != last.reduction && !row.reduction.empty() && !last.reduction.empty())));
}

std::vector<LoggedRun> read_nccl_log(const std::filesystem::path& file) {
  std::vector<LoggedRun> runs;
  try {
    const std::string text = read_log_text(file);
    const bool is_json = trim(text).starts_with('{') && text.find("\"bus_bw\"") != std::string::npos;
    runs = is_json ? read_json_log(text) : read_text_log(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
  if (std::ranges::all_of(runs, [](const LoggedRun& run) { return run.rows.empty(); })) {
    const std::string why = runs.empty()                  ? ""
                            : runs.back().failure.empty() ? ". A test began, so look there for why it failed"
                                                          : ". The test failed: " + printable(runs.back().failure);
    throw InputError(fmt::format("{} has no rows of an nccl-tests table: size, count, type, ..., time, algbw, busbw{}",
                                 file.string(), why));
  }
  return runs;
}

}  // namespace fabricsim
