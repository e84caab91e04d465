#include "scenario/overlay.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/text.hpp"
#include "experiment/settings.hpp"
#include "scenario/bundled.hpp"
#include "scenario/limits.hpp"
#include "scenario/nic_files.hpp"
#include "scenario/reader.hpp"

namespace fabricsim {
namespace {

void merge(Entry& base, Entry patch, const Setting* setting);

std::optional<std::string> kind_in(const Entry& map, const Setting& setting) {
  const Entry* const kind = map.find("kind");
  return kind == nullptr ? std::nullopt : match_word(kind->text, setting.words);
}

/// Returns the keys of the kind that results, having dropped from `base` those that a change of kind does not keep.
Settings change_kind(Entry& base, const Entry& patch, const Setting& setting) {
  std::optional<std::string> old_kind = kind_in(base, setting);
  if (!old_kind && !setting.get().empty()) old_kind = std::get<std::string>(setting.get().front());
  if (old_kind) setting.set(*old_kind);
  Settings old_members = setting.members();
  const std::optional<std::string> new_kind = kind_in(patch, setting);
  if (!new_kind || new_kind == old_kind) return old_members;

  setting.set(*new_kind);
  Settings members = setting.members();
  for (const Setting& old : old_members) {
    const Setting* const kept = find_setting(members, old.name);
    if (old.is_protocol_specific || kept == nullptr || kept->is_protocol_specific) base.take(old.name);
  }
  return members;
}

void merge_items(Entry& list, const Entry& patch, const Setting& setting) {
  if (list.shared_items) list.children = *std::exchange(list.shared_items, nullptr);
  for (const Entry& change : patch.children) {
    if (change.key.size() > 9 || !is_digits(change.key) || std::stoul(change.key) >= list.children.size()) {
      throw LocatedError(change.key_mark, setting.name + "." + change.key,
                         fmt::format("this list has items 0 to {}", std::ssize(list.children) - 1));
    }
    const Setting item = setting.add_item("");
    merge(list.children[std::stoul(change.key)], change, &item);
  }
}

/// Members that stood alone were a whole, and are no amendments to the preset that is named in their place.
bool replaces_whole(const Entry& base, const Entry& patch, const Setting& setting) {
  const auto names_preset = [&](const Entry& map) {
    const Entry* const file = map.find(setting.preset_file);
    return kind_in(map, setting).value_or("custom") != "custom" || (file != nullptr && !file->is_null());
  };
  return !setting.preset_file.empty() && !names_preset(base) && names_preset(patch);
}

void merge_members(Entry& base, Entry& patch, const Setting* setting) {
  const auto form = setting == nullptr ? Setting::Form::value : setting->form;
  Settings members;
  if (form == Setting::Form::kinded && replaces_whole(base, patch, *setting)) base.children.clear();
  if (form == Setting::Form::kinded) members = change_kind(base, patch, *setting);
  if (form == Setting::Form::group || form == Setting::Form::toggled) members = setting->members();

  // New keys are appended at the end, so that `find` does not search them: a map may have many jobs.
  std::vector<Entry> added;
  for (Entry& change : patch.children) {
    if (form == Setting::Form::named) members = {setting->add_item(change.key)};
    const Setting* const member = find_setting(members, change.key);
    Entry* old = base.find(change.key);
    if (change.is_null() && (old != nullptr || (member != nullptr && form != Setting::Form::named))) {
      base.take(change.key);
      continue;
    }
    if (old == nullptr) old = &added.emplace_back(Entry{.key = change.key, .key_mark = change.key_mark});
    merge(*old, std::move(change), member);
  }
  std::ranges::move(added, std::back_inserter(base.children));
}

/// `setting` is bound to scratch fields and tells what the entry is; it is null for a key that the reader will refuse.
void merge(Entry& base, Entry patch, const Setting* setting) {
  if (setting != nullptr && setting->form == Setting::Form::kinded && patch.is_scalar()) patch = patch.under("kind");
  if (setting != nullptr && setting->form == Setting::Form::list && base.is_list() && patch.is_map() &&
      !patch.children.empty() && is_digits(patch.children.front().key)) {
    merge_items(base, patch, *setting);
    return;
  }
  if (!patch.is_map()) {
    base = std::move(patch);
    return;
  }
  if (base.is_scalar() && setting != nullptr && !setting->shorthand.empty() && setting->form == Setting::Form::group) {
    base = base.under(setting->shorthand);
  }
  if (!base.is_map()) {
    base = {.type = Entry::Type::map, .key = patch.key, .mark = patch.mark, .key_mark = patch.key_mark};
  }
  merge_members(base, patch, setting);
}

}  // namespace

void overlay(Entry& scenario, Entry patch, const std::filesystem::path& folder, Problems& problems) {
  if (Entry* const topology = patch.find("topology"); topology != nullptr && topology->is_scalar()) {
    if (!problems.attempt([&] { *topology = load_topology(*topology, folder); })) problems.suppress("topology");
    problems.add_remarks(*topology, "topology");
    topology->share_long_lists();
    scenario.take("topology");
  }
  expand_nic_names(patch, folder, problems);
  RunSettings scratch;
  const Setting whole = setting::group("", "", [&scratch] { return scratch.declare(); });
  problems.attempt([&] { merge(scenario, std::move(patch), &whole); });
}

void overlay(Entry& scenario, Entry patch, const std::filesystem::path& folder) {
  Problems problems;
  overlay(scenario, std::move(patch), folder, problems);
  problems.throw_if_any();
}

Entry patch_for(const std::string& dotted_key, const Entry& value) {
  std::vector<std::string> names = split(dotted_key, ".");
  if (names.size() > deepest_nesting) refuse_depth(value.key_mark);
  Entry patch = value;
  for (; !names.empty(); names.pop_back()) patch = patch.under(names.back());
  return patch;
}

}  // namespace fabricsim
