#include "cli/nccl_test/log_settings.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "cli/nccl_test/environment.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

bool names_test(const std::string& word) { return word.find("_perf") != std::string::npos; }

/// Whether a variable after this word is being set, and not talked about. The last signs end prompts and prefixes.
bool leads_to_variable(const std::string& word) {
  return is_variable(word) || std::string_view(":$+>]").find(word.back()) != std::string_view::npos ||
         std::ranges::count(split("export env -x -e --env -genv --export", " "), word) > 0;
}

/// Slurm's list is parted by commas, which a value may have too. A value that the shell has yet to fill in is no use.
std::vector<std::string> nccl_variables_in(const std::string& word) {
  std::vector<std::string> variables = split(boost::replace_all_copy(word, ",NCCL_", " NCCL_"), " ");
  std::erase_if(variables, [](const std::string& one) {
    return !one.starts_with("NCCL_") || !is_variable(one) || one.find_first_of("$<{") != std::string::npos;
  });
  return variables;
}

}  // namespace

void LoggedSettings::take(const LogLine& line) {
  if (!line.variable.empty()) of_next_run_.push_back(line.variable);
  const auto test = std::ranges::find_if(line.words, names_test);
  if (line.is_comment && test == line.words.end()) return;
  if (test != line.words.end()) flags_ = unmodelled_flags({test, line.words.end()});
  if (line.words.empty()) return;
  const bool is_command = test != line.words.end() || line.words.back() == "\\";
  const bool is_export = std::ranges::count(line.words, "export") > 0;
  for (std::size_t at = 0; at < line.words.size(); ++at) {
    const std::string& word = line.words[at];
    const std::string before = at == 0 ? "$" : line.words[at - 1];
    if (before == "unset") exported_.erase(word);
    if (!leads_to_variable(before) && !word.starts_with("--export=")) continue;
    const bool lasts = is_export || (!is_command && at + 1 == line.words.size() && !before.starts_with('-'));
    for (const std::string& variable : nccl_variables_in(word)) {
      if (lasts) {
        exported_[split(variable, "=").front()] = variable;
      } else {
        of_next_run_.push_back(variable);
      }
    }
  }
}

void LoggedSettings::apply_to(LoggedRun& run) {
  std::ranges::copy(std::views::values(exported_), std::back_inserter(run.variables));
  std::ranges::copy(std::exchange(of_next_run_, {}), std::back_inserter(run.variables));
  run.unmodelled = std::exchange(flags_, {});
}

std::set<std::string> unmodelled_flags(const std::vector<std::string>& arguments) {
  std::set<std::string> flags;
  for (const std::string& flag : split("-R -G -z -m -x -u -D", " ")) {
    const auto found = std::ranges::find(arguments, flag);
    if (arguments.end() - found > 1 && as_count(found[1]) > (flag == "-m" ? 1 : 0)) flags.insert(flag);
  }
  return flags;
}

}  // namespace fabricsim
