#include <fmt/core.h>

#include "main/command_line.hpp"
#include "scenario/bundled.hpp"

namespace fabricsim {
namespace {

using Words = std::vector<std::string>;

Words command_names(const CLI::App& program) {
  Words names{"--help", "--version"};
  for (const CLI::App* command : program.get_subcommands({})) {
    if (!command->get_group().empty()) names.push_back(command->get_name());
  }
  return names;
}

Words option_names(const CLI::App& command) {
  Words names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

/// An option's type name says what it takes: "en|zh" lists the choices.
Words values_of(const CLI::Option& option) {
  const std::string type = CLI::detail::split(option.get_type_name(), ':').front();
  if (type == "SCENARIO") return yaml_names(bundle_folder() / "scenarios");
  if (type == "TOPOLOGY") return yaml_names(bundle_folder() / "topologies");
  return type.find('|') == std::string::npos ? Words{} : CLI::detail::split(type, '|');
}

Words candidates(const CLI::App& program, const Words& words) {
  if (words.size() == 1) return command_names(program);
  const auto named =
      program.get_subcommands([&](const CLI::App* command) { return command->check_name(words.front()); });
  if (named.empty()) return {};
  const CLI::App& command = *named.front();
  const CLI::Option* const before = command.get_option_no_throw(words[words.size() - 2]);
  if (before != nullptr && before->nonpositional() && before->get_items_expected_max() > 0) return values_of(*before);
  if (words.back().starts_with('-')) return option_names(command);
  const auto positional = command.get_options([](const CLI::Option* option) { return option->get_positional(); });
  return positional.empty() ? Words{} : values_of(*positional.front());
}

}  // namespace

void print_completions(const CLI::App& program, const Words& words) {
  if (words.empty()) return;
  for (const std::string& word : candidates(program, words)) {
    if (word.starts_with(words.back())) fmt::print("{}\n", word);
  }
}

}  // namespace fabricsim
