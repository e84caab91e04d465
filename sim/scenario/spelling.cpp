#include "scenario/spelling.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "experiment/settings.hpp"
#include "scenario/reader.hpp"
#include "scenario/study_settings.hpp"

namespace fabricsim {
namespace {

/// The keys that may stand at one place in a scenario, whatever the kinds: an overlay need not name its kind.
struct Outline {
  enum class Role : std::uint8_t { other, names, sweep, dotted_keys, dotted_key, column };

  std::string name;
  Role role = Role::other;
  std::vector<Outline> members{};
  std::vector<Outline> item{};  ///< One, under a list or names.
  std::set<std::vector<std::string>> kinds_added{};

  const Outline* find(std::string_view typed) const {
    auto found = std::ranges::find(members, typed, &Outline::name);
    if (found == members.end()) {
      found =
          std::ranges::find(members, plain_spelling(typed), [](const Outline& o) { return plain_spelling(o.name); });
    }
    return found == members.end() ? nullptr : &*found;
  }

  Outline& operator[](const std::string& key) {
    const auto found = std::ranges::find(members, key, &Outline::name);
    return found != members.end() ? *found : members.emplace_back(Outline{key});
  }

  void add(const Settings& settings) {
    for (const Setting& setting : settings) (*this)[setting.name].add(setting);
  }

  void add(const Setting& setting) {
    if (setting.form == Setting::Form::named) role = Role::names;
    if (setting.add_item) {
      item.resize(1);
      item.front().add(setting.add_item(""));
    } else if (setting.form != Setting::Form::kinded) {
      if (setting.members) add(setting.members());
    } else if (kinds_added.insert(setting.words).second) {
      (*this)["kind"];
      for (const std::string& kind : setting.words) {
        setting.set(kind);
        add(setting.members());
      }
    }
  }
};

Outline outline_scenario() {
  using enum Outline::Role;
  Outline run;
  run.add(RunSettings().declare());
  Outline whole = run;
  whole.add(StudySettings().declare());
  whole.members.push_back({.name = "designs", .role = names, .item = {run}});
  whole["sweep"].role = sweep;
  whole["baseline"].role = dotted_keys;
  Outline& expectation = whole["expect"].item.front();
  Outline& chart = whole["charts"].item.front();
  expectation["at"].role = dotted_keys;
  chart["x"].role = chart["y"].role = dotted_key;
  chart["metric"].role = expectation["metric"].role = column;
  return whole;
}

const Outline& scenario_outline() {
  static const Outline outline = outline_scenario();
  return outline;
}

void respell_as(const Outline* outline, Entry& entry);

/// Respells the key, and returns what it leads to, if that is known.
const Outline* follow(std::string& dotted_key) {
  const bool has_wide_dots = dotted_key.find('.') == std::string::npos;
  std::vector<std::string> parts = split(has_wide_dots ? in_plain_signs(dotted_key) : dotted_key, ".");
  const Outline* outline = &scenario_outline();
  for (std::string& part : parts) {
    if (outline == nullptr) break;
    if (outline->role == Outline::Role::sweep || outline->role == Outline::Role::dotted_keys) {
      outline = &scenario_outline();
    }
    if (outline->role == Outline::Role::names || (!outline->item.empty() && is_digits(part))) {
      outline = &outline->item.front();
    } else if (outline = outline->find(part); outline != nullptr) {
      part = outline->name;
    }
  }
  dotted_key = join(parts, ".");
  return outline;
}

/// A full-width comma separates keys, unless it is part of a name.
std::vector<std::string> keys_of_line(const std::string& line) {
  std::vector<std::string> keys;
  for (const std::string& part : split(line, ",")) {
    for (bool is_first = true; const std::string& piece : split(part, "，")) {
      const bool starts_key = scenario_outline().find(split(in_plain_signs(piece), ".").front()) != nullptr;
      if (std::exchange(is_first, false) || starts_key) {
        keys.push_back(piece);
      } else {
        keys.back() += "，" + piece;
      }
    }
  }
  return keys;
}

void respell_sweep_line(std::string& line, Entry& steps) {
  std::vector<std::string> keys = keys_of_line(line);
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const Outline* const outline = follow(keys[index]);
    for (Entry& step : steps.children) {
      if (keys.size() == 1) respell_as(outline, step);
      if (keys.size() > 1 && index < step.children.size()) respell_as(outline, step.children[index]);
    }
  }
  line = join(keys, ", ");
}

/// Columns are in lower case, but for GBps. A unit that says the other of bits and bytes is left to be refused.
std::string column_name(const std::string& typed) {
  std::string name = lower_case(in_plain_signs(typed));
  std::ranges::replace(name, '-', '_');
  const bool is_bandwidth = name.ends_with("bw_gbps");
  if (!is_bandwidth && !typed.ends_with("GBps")) return name;
  return name.substr(0, name.size() - 4) + (typed.ends_with("Gbps") ? "Gbps" : "GBps");
}

/// For keys that have become one. As ever, a merged key gives way.
void drop_repeats(Entry& map) {
  std::vector<Entry> kept;
  std::map<std::string, std::size_t> places;
  for (Entry& child : map.children) {
    if (const auto [first, is_new] = places.emplace(child.key, kept.size()); is_new) {
      kept.push_back(std::move(child));
    } else if (!child.is_merged) {
      kept[first->second].note_duplicate(child);
    }
  }
  map.children = std::move(kept);
}

void respell_member(const Outline& outline, Entry& child) {
  if (outline.role == Outline::Role::sweep) {
    respell_sweep_line(child.key, child);
  } else if (outline.role == Outline::Role::dotted_keys) {
    follow(child.key);
  } else if (outline.role == Outline::Role::names || (!outline.item.empty() && is_digits(child.key))) {
    respell_as(&outline.item.front(), child);
  } else if (const Outline* const member = (outline.item.empty() ? outline : outline.item.front()).find(child.key)) {
    child.key = member->name;
    respell_as(member, child);
  }
}

void respell_as(const Outline* outline, Entry& entry) {
  if (outline == nullptr) return;
  if (entry.is_scalar() && outline->role == Outline::Role::dotted_key) follow(entry.text);
  if (entry.is_scalar() && outline->role == Outline::Role::column) entry.text = column_name(entry.text);
  if (entry.is_list() && !outline->item.empty()) {
    for (Entry& item : entry.children) respell_as(&outline->item.front(), item);
  }
  if (!entry.is_map()) return;
  bool has_changed = false;
  for (Entry& child : entry.children) {
    const std::string typed = child.key;
    respell_member(*outline, child);
    has_changed = has_changed || child.key != typed;
  }
  if (has_changed) drop_repeats(entry);
}

}  // namespace

void respell(Entry& file) {
  std::erase_if(file.children, [](const Entry& child) { return lower_case(child.key).starts_with("x-"); });
  const auto has = [&](std::string_view key) {
    return std::ranges::any_of(file.children, [&](const Entry& child) { return plain_spelling(child.key) == key; });
  };
  const Entry* const kind = file.find("kind");
  if (kind != nullptr && match_word(kind->text, nic_names())) {
    respell_as(scenario_outline().find("transport")->find("nic"), file);
    return;
  }
  const bool is_topology = has("kind") && !has("topology") && !has("jobs");
  respell_as(is_topology ? scenario_outline().find("topology") : &scenario_outline(), file);
}

void respell(std::string& dotted_key, Entry& value) {
  const Outline* const outline = follow(dotted_key);
  constexpr std::string_view sweep = "sweep.";
  if (!dotted_key.starts_with(sweep)) {
    respell_as(outline, value);
    return;
  }
  std::string line = dotted_key.substr(sweep.size());
  respell_sweep_line(line, value);
  dotted_key = std::string(sweep) + line;
}

}  // namespace fabricsim
