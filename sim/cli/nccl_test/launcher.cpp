#include "cli/nccl_test/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <climits>
#include <regex>
#include <span>

#include "cli/nccl_test/environment.hpp"
#include "cli/nccl_test/identify.hpp"
#include "cli/nccl_test/log_lines.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

using Arguments = std::vector<std::string>;

bool is_among(const std::string& word, std::initializer_list<std::string_view> all) {
  return std::ranges::count(all, word) > 0;
}

std::string name_of_program(const std::string& path) { return split(path, "/").back(); }

bool is_pasted_command(const std::string& argument) {
  static const std::regex several(R"(\s[A-Z][A-Z0-9_]+=|_perf(_mpi)?\s|^export\s)");
  return std::regex_search(argument.substr(0, 2000), several);
}

/// A command that is in quotes itself, as after `bash -c`, is split too.
void add_shell_words(const std::string& line, Arguments& words) {
  using Separator = boost::escaped_list_separator<char>;
  for (const std::string& word : boost::tokenizer<Separator>(line, Separator("", " \t\r\n", "\"'"))) {
    if (word.size() < line.size() && is_pasted_command(word)) {
      add_shell_words(word, words);
    } else if (word.size() > 1 && word.ends_with(';')) {
      words.insert(words.end(), {word.substr(0, word.size() - 1), ";"});
    } else if (!word.empty()) {
      words.push_back(word);
    }
  }
}

/// After the test, a pipe, a redirection or another command lasts until one of our own options, or another test.
Arguments without_shell_words(const Arguments& words) {
  Arguments kept;
  bool has_test = false;
  bool is_shells = false;
  for (const std::string& word : words) {
    const std::string name = name_of_program(word);
    const bool is_test = (name.ends_with("_perf") || name.ends_with("_perf_mpi")) && !is_variable(word);
    const bool is_operator = is_among(word, {"|", "|&", "2>&1", ">", ">>", "&>", "&", "&&", "||", ";"});
    if (is_operator || is_test || word.starts_with("--")) is_shells = is_operator && has_test;
    has_test = has_test || is_test;
    if (!is_shells && !is_operator && !is_among(word, {"export", "env", "\\"})) kept.push_back(word);
  }
  return kept;
}

/// A paste may come in quotes as one word, and with the shell's own words in it.
Arguments spread_paste(const Arguments& arguments) {
  Arguments words;
  for (const std::string& argument : arguments) {
    const bool is_value =
        !words.empty() && words.back().starts_with("--") && words.back().find('=') == std::string::npos;
    if (is_value || !is_pasted_command(argument)) {
      words.push_back(argument);
      continue;
    }
    Arguments pasted;
    add_shell_words(argument, pasted);
    std::ranges::copy(without_shell_words(pasted), std::back_inserter(words));
  }
  words = without_shell_words(words);
  // `-x NAME=value` is mpirun's, and `-x 1` nccl-tests'.
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    if (words[at] == "-x" && is_variable(words[at + 1])) words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
  }
  return words;
}

/// A program that starts the test in its turn, and has flags of its own.
bool is_wrapper(const std::string& word) {
  return is_among(name_of_program(word),
                  {"numactl", "taskset", "nice", "time", "stdbuf", "nsys", "bash", "sh", "singularity", "apptainer"}) ||
         word.ends_with(".sh");
}

/// From a list such as "gpu[01-04,07],login1".
Arguments expand_hosts(const std::string& list) {
  constexpr std::size_t most = 100'000;
  static const std::regex item(R"(([^,\[]+)(?:\[([^\]]*)\]([^,]*))?)");
  Arguments hosts;
  for (std::sregex_iterator found(list.begin(), list.end(), item); found != std::sregex_iterator(); ++found) {
    for (const std::string& range : split(found->str(2), ",")) {
      const Arguments ends = split(range, "-");
      if (!as_count(ends.front())) hosts.push_back(found->str(1) + range + found->str(3));
      for (int number = as_count(ends.front()).value_or(INT_MAX); number <= as_count(ends.back()); ++number) {
        hosts.push_back(fmt::format("{}{:0{}}{}", found->str(1), number, ends.front().size(), found->str(3)));
        if (hosts.size() > most) throw InputError(fmt::format("{} lists over {} hosts, the limit", cite(list), most));
      }
    }
  }
  return hosts;
}

class LauncherOptions {
 public:
  LauncherOptions(std::string name, NcclTestOptions& options) : name_(std::move(name)), options_(options) {}

  /// Returns the variables.
  Arguments read(std::span<const std::string> words) {
    static const std::regex joined(R"((-[nN])(\d+)|(--?[a-z-]+)=(.*))");
    for (std::size_t at = 0; at < words.size(); ++at) {
      std::smatch parts;
      const std::string next = at + 1 < words.size() ? words[at + 1] : "";
      if (is_wrapper(words[at])) {
        options_.left_out.unmodelled.insert(words[at]);
        std::ranges::copy_if(words.subspan(at), std::back_inserter(variables_), is_variable);
        break;
      }
      if (is_variable(words[at])) {
        variables_.push_back(words[at]);
      } else if (is_among(words[at], {"-genv", "-env"}) && at + 2 < words.size() && !is_variable(next)) {
        variables_.push_back(next + "=" + words[at + 2]);
        at += 2;
      } else if (words[at].size() < 2000 && std::regex_match(words[at], parts, joined)) {
        take(parts.str(1) + parts.str(3), parts.str(2) + parts.str(4));
      } else if (words[at].starts_with('-')) {
        take(words[at], next);
      }
    }
    share_out_processes();
    return variables_;
  }

 private:
  int number(const std::string& flag, const std::string& value) const {
    if (is_digits(value) && value.size() < 8 && std::stoi(value) > 0) return std::stoi(value);
    throw InputError(fmt::format("{} {}: {} is not a count", name_, flag, cite(value)));
  }

  void take(const std::string& flag, const std::string& value) {
    if (name_ == "srun" ? take_slurms(flag, value) : take_mpis(flag, value)) return;
    const bool is_idle =
        is_among(flag, {"-mca", "--mca", "--allow-run-as-root", "--tag-output", "--mpi", "-J", "--job-name", "-p",
                        "--partition", "-t", "--time", "-A", "--account", "-o", "--output", "-l", "--label"});
    (is_idle ? options_.left_out.idle : options_.left_out.unmodelled).insert(name_ + " " + flag);
  }

  bool take_slurms(const std::string& flag, const std::string& value) {
    if (is_among(flag, {"-n", "--ntasks"})) {
      options_.processes = number(flag, value);
    } else if (is_among(flag, {"-N", "--nodes"})) {
      options_.hosts = number(flag, split(value, "-").back());
    } else if (is_among(flag, {"-w", "--nodelist"})) {
      options_.host_names = expand_hosts(value.substr(0, 2000));
      if (!options_.hosts && !options_.host_names.empty()) options_.hosts = std::ssize(options_.host_names);
    } else if (is_among(flag, {"--ntasks-per-node", "--tasks-per-node"})) {
      options_.processes_per_host = number(flag, value);
    } else if (flag == "--gpus-per-node") {
      gpus_ = as_count(split(value, ":").back());
    } else if (flag == "--ntasks-per-gpu") {
      per_gpu_ = number(flag, value);
    } else if (flag == "--export") {
      std::ranges::copy_if(split(value, ","), std::back_inserter(variables_), is_variable);
    } else {
      return false;
    }
    return true;
  }

  bool take_mpis(const std::string& flag, const std::string& value) {
    const Arguments parts = split(value, ":");
    if (is_among(flag, {"-n", "-np", "--np", "--n", "-c"})) {
      options_.processes = number(flag, value);
    } else if (is_among(flag, {"-N", "-npernode", "--npernode", "-ppn", "--ppn", "-perhost"})) {
      options_.processes_per_host = number(flag, value);
    } else if (flag.ends_with("-pernode")) {
      options_.processes_per_host = 1;
    } else if (flag.ends_with("-map-by") && parts.size() > 2 && parts[0] == "ppr" && parts[2] == "node") {
      options_.processes_per_host = number(flag, parts[1]);
    } else if (flag.ends_with("-map-by") && parts[0] == "node") {
      goes_round_hosts_ = true;
    } else if (is_among(flag, {"-H", "-host", "--host", "-hosts"})) {
      take_hosts(flag, split(value, ","));
    } else if (flag.ends_with("hostfile") || flag.ends_with("machinefile") || flag == "-f") {
      options_.has_unseen_hosts = true;
    } else if (flag == "-x") {
      options_.left_out.unmodelled.insert(value + " (no value)");
    } else {
      return false;
    }
    return true;
  }

  /// "a:2,b:2", or "a,a,b,b".
  void take_hosts(const std::string& flag, const Arguments& hosts) {
    std::map<std::string, int> slots;
    for (const std::string& host : hosts) {
      const Arguments parts = split(host, ":");
      if (!slots.contains(parts.front())) options_.host_names.push_back(parts.front());
      slots[parts.front()] += parts.size() == 2 ? number(flag, parts[1]) : 1;
    }
    options_.hosts = static_cast<int>(slots.size());
    if (slots.begin()->second > 1) slots_ = slots.begin()->second;
  }

  void share_out_processes() const {
    std::optional<int>& per_host = options_.processes_per_host;
    if (!per_host && gpus_ && per_gpu_) per_host = *gpus_ * *per_gpu_;
    if (!per_host && slots_ && !(goes_round_hosts_ && options_.processes)) {
      per_host = std::min(*slots_, options_.processes.value_or(*slots_));
    }
    if (!options_.processes && !options_.hosts) options_.has_unseen_hosts = true;
    if (!options_.processes || (!per_host && !options_.hosts)) return;
    // To srun, --ntasks-per-node is only a maximum once it has both other counts.
    if (name_ == "srun" && options_.hosts && per_host > *options_.processes / *options_.hosts) per_host.reset();
    if (!per_host) per_host = std::max(1, *options_.processes / *options_.hosts);
    if (*options_.processes % *per_host != 0) {
      throw InputError(
          fmt::format("{}: {} processes do not fill hosts of {} each", name_, *options_.processes, *per_host));
    }
    options_.hosts = *options_.processes / *per_host;
    if (std::ssize(options_.host_names) > options_.hosts) options_.host_names.resize(*options_.hosts);
  }

  std::string name_;
  NcclTestOptions& options_;
  Arguments variables_;
  std::optional<int> slots_;
  std::optional<int> gpus_;
  std::optional<int> per_gpu_;
  bool goes_round_hosts_ = false;
};

}  // namespace

std::vector<std::string> without_launcher(const std::vector<std::string>& arguments, NcclTestOptions& options) {
  Arguments words = spread_paste(arguments);
  const auto launcher = std::ranges::find_if(words, [](const std::string& word) {
    return is_among(name_of_program(word), {"mpirun", "mpiexec", "mpiexec.hydra", "srun", "prterun"});
  });
  // The job's name, which comes earlier, may be a collective's too.
  const auto last = std::find_if(words.rbegin(), std::make_reverse_iterator(launcher), [](const std::string& word) {
    return !word.starts_with('-') && !is_variable(word) && collective_named(word).has_value();
  });
  if (last.base() == launcher) return words;
  const auto program = last.base() - 1;
  Arguments rest(words.begin(), launcher);
  std::ranges::copy(LauncherOptions(name_of_program(*launcher), options).read({launcher + 1, program}),
                    std::back_inserter(rest));
  rest.insert(rest.end(), program, words.end());
  return rest;
}

}  // namespace fabricsim
