// The reference page of the scenario format, made from the settings' declarations.

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "cli/commands.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

using Form = Setting::Form;

std::string code_list(const std::vector<std::string>& words) { return "`" + join(words, "`, `") + "`"; }

std::string type_of(const Setting& setting) {
  if (!setting.words.empty()) return code_list(setting.words);
  if (setting.form == Form::group) return "map";
  if (setting.form == Form::toggled) return "`on`, `off` or a map";
  if (setting.form == Form::list) return "list";
  if (setting.form == Form::named) return "map of names";
  std::string type(name_of(setting.quantity));
  if (setting.least && setting.most) {
    type += fmt::format(", {} to {}", show(setting.quantity, *setting.least), show(setting.quantity, *setting.most));
  }
  if (setting.set_auto) type += "; or `auto`";
  return setting.form == Form::values ? type + "; one or a list" : type;
}

std::string default_of(const Setting& setting) {
  if (setting.is_required) {
    return setting.alternative.empty() ? "required" : "required without `" + setting.alternative + "`";
  }
  const std::vector<Value> values = setting.get ? setting.get() : std::vector<Value>{};
  return values.empty() ? setting.unset_means : "`" + show(setting.quantity, values.front()) + "`";
}

class Page {
 public:
  void add_keys(const Settings& settings, const std::string& prefix) {
    for (const Setting& setting : settings) {
      const std::string key = join_keys(prefix, setting.name);
      rows_.push_back(
          fmt::format("| `{}` | {} | {} | {} |", key, type_of(setting), default_of(setting), setting.meaning));
      add_contents(setting, key);
    }
  }

  /// Prints the rows gathered so far as a table, then a table for each kind that they lead to.
  void print(const std::string& heading) {
    print_table(heading, rows_);
    for (const auto& [title, rows] : sections_) print_table(title, rows);
  }

 private:
  using Rows = std::vector<std::string>;

  void add_contents(const Setting& setting, const std::string& key) {
    if (setting.form == Form::kinded) add_kinds(setting, key);
    if (setting.form == Form::group || setting.form == Form::toggled) add_keys(setting.members(), key);
    // These two repeat keys that are listed elsewhere.
    if (setting.add_item && key != "switch.at") {
      add_contents(setting.add_item("NAME"), key + (setting.form == Form::list ? ".N" : ".NAME"));
    }
  }

  /// The keys that all kinds share are listed once.
  void add_kinds(const Setting& setting, const std::string& key) {
    if (!kinds_listed_.insert(setting.words).second) return;
    const std::size_t first = sections_.size();
    sections_.resize(first + 1 + setting.words.size());
    Rows outer = std::move(rows_);
    for (std::size_t index = 0; index < setting.words.size(); ++index) {
      rows_.clear();
      setting.set(setting.words[index]);
      add_keys(setting.members(), key);
      sections_[first + 1 + index] = {fmt::format("### `{}: {}`", key, setting.words[index]), rows_};
    }
    const auto kinds =
        std::ranges::subrange(sections_.begin() + static_cast<std::ptrdiff_t>(first + 1),
                              sections_.begin() + static_cast<std::ptrdiff_t>(first + 1 + setting.words.size()));
    Rows shared = kinds.front().second;
    std::erase_if(shared, [&](const std::string& row) {
      return std::ranges::any_of(kinds, [&](const auto& kind) { return std::ranges::count(kind.second, row) == 0; });
    });
    for (auto& kind : kinds) {
      std::erase_if(kind.second, [&](const std::string& row) { return std::ranges::count(shared, row) > 0; });
    }
    sections_[first] = {fmt::format("## `{}`\n\nKinds: {}.", key, code_list(setting.words)), shared};
    rows_ = std::move(outer);
  }

  static void print_table(const std::string& heading, const Rows& rows) {
    if (!rows.empty() || heading.starts_with("## ")) fmt::print("\n{}\n", heading);
    if (!rows.empty()) fmt::print("\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n{}\n", join(rows, "\n"));
  }

  Rows rows_;
  std::deque<std::pair<std::string, Rows>> sections_;
  std::set<std::vector<std::string>> kinds_listed_;
};

}  // namespace

ExitStatus settings_command() {
  fmt::print(
      "# Settings\n\nEvery key of a scenario, as printed by `fabricsim settings`. [Scenarios](scenarios.md) explains "
      "units, places, `designs` and\n"
      "`sweep`. A transport's empty defaults follow from the fabric: see [transports](transports.md), or ask "
      "`fabricsim check`.\n");
  RunSettings run;
  StudySettings study;
  Page page;
  page.add_keys(run.declare() + study.declare(), "");
  page.print("## The scenario");
  return exit_ok;
}

}  // namespace fabricsim
