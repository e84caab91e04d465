#include "scenario/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "scenario/problems.hpp"

namespace fabricsim {
namespace {

std::string show_bound(Quantity quantity, const Value& bound) {
  return quantity == Quantity::number ? fmt::format("{:g}", magnitude(bound)) : show(quantity, bound);
}

class Reader {
 public:
  explicit Reader(Quantities* quantities) : quantities_(quantities) {}

  void read_all(const Entry& map, const Settings& members) {
    problems_.attempt([&] { read_members(map, members, ""); });
    problems_.throw_if_any();
  }

 private:
  void read_members(const Entry& map, const Settings& members, const std::string& key, const std::string& kind = "") {
    if (!map.is_map()) throw LocatedError(map.mark, key, "this must be a map of keys, such as " + example(members));
    std::set<std::string> misspelt;
    for (const Entry& child : map.children) {
      if (find_setting(members, child.key) != nullptr || (!kind.empty() && child.key == "kind")) continue;
      const std::vector<std::string> names = names_of(members, !kind.empty());
      problems_.add({child.key_mark, join_keys(key, child.key), unknown_key_message(child, names, kind)});
      if (const auto meant = closest(split(child.key, ":").front(), names)) misspelt.insert(*meant);
    }
    // In the order declared, so that a preset is applied before the keys that amend it.
    for (const Setting& member : members) {
      const bool is_misspelt = misspelt.contains(member.name) || misspelt.contains(member.alternative);
      read_member(map, member, key, is_misspelt);
    }
  }

  void read_member(const Entry& map, const Setting& member, const std::string& key, bool is_misspelt) {
    const Entry* const child = map.find(member.name);
    const Entry* const other = member.alternative.empty() ? nullptr : map.find(member.alternative);
    const bool is_empty = child == nullptr || (!child->is_scalar() && child->items().empty());
    if (other != nullptr && !other->is_null()) {
      if (!is_empty) refuse_both(*other, member, key);
    } else if (member.is_required && is_empty) {
      if (!is_misspelt) require(child != nullptr ? *child : map, member, key);
    } else if (child != nullptr && !child->is_null()) {
      read(*child, member, join_keys(key, member.name));
    }
  }

  void require(const Entry& at, const Setting& member, const std::string& key) {
    problems_.add({at.key_mark.source ? at.key_mark : at.mark, join_keys(key, member.name),
                   fmt::format("this key is required. {}", member.meaning)});
  }

  void refuse_both(const Entry& other, const Setting& member, const std::string& key) {
    problems_.add({other.mark, join_keys(key, other.key),
                   fmt::format("give this or `{}`, not both; in a design or --set, null removes a key", member.name)});
  }

  void read(const Entry& entry, const Setting& setting, const std::string& key) {
    note_quantity(key, entry.is_scalar() && setting.form == Setting::Form::value ? setting.quantity : Quantity::text);
    problems_.attempt([&] { read_form(entry, setting, key); });
  }

  void note_quantity(const std::string& key, Quantity quantity) {
    if (quantities_ != nullptr && quantities_->contains(key)) quantities_->at(key) = quantity;
  }

  void read_form(const Entry& entry, const Setting& setting, const std::string& key) {
    switch (setting.form) {
      case Setting::Form::value:
        read_value(entry, setting, key);
        break;
      case Setting::Form::values:
        if (entry.is_list() && entry.items().empty()) {
          throw LocatedError(entry.mark, key, "the list is empty; name something, or leave the key out");
        }
        for (const Entry& item : as_list(entry)) problems_.attempt([&] { read_value(item, setting, key); });
        break;
      case Setting::Form::group:
        read_group(entry, setting, key);
        break;
      case Setting::Form::kinded:
        read_kinded(entry.is_scalar() ? entry.under("kind") : entry, setting, key);
        break;
      case Setting::Form::toggled:
        read_toggled(entry, setting, key);
        break;
      case Setting::Form::list:
        read_list(entry, setting, key);
        break;
      case Setting::Form::named:
        read_named(entry, setting, key);
        break;
    }
  }

  static void read_value(const Entry& entry, const Setting& setting, const std::string& key) {
    if (!entry.is_scalar()) {
      throw LocatedError(
          entry.mark, key,
          fmt::format("a single value is needed here{}", entry.is_list() ? "; to try several, use `sweep`" : ""));
    }
    if (setting.set_auto && match_word(entry.text, {"auto"})) return setting.set_auto();
    try {
      setting.set(parse_checked(setting, entry.text));
    } catch (const InputError& error) {
      throw LocatedError(entry.mark, key, error.what());
    }
  }

  void read_group(const Entry& entry, const Setting& setting, const std::string& key) {
    const Settings members = setting.members();
    if (setting.shorthand.empty() || entry.is_map()) {
      read_members(entry, members, key);
      return;
    }
    // A short form gives the members' values in order.
    const std::span<const Entry> values = as_list(entry);
    Entry map{.type = Entry::Type::map, .children = {values.begin(), values.end()}, .mark = entry.mark};
    if (map.children.size() > members.size()) {
      throw LocatedError(entry.mark, key, "too many values; write " + example(members));
    }
    for (std::size_t index = 0; index < map.children.size(); ++index) map.children[index].key = members[index].name;
    read_members(map, members, key);
  }

  void read_kinded(const Entry& entry, const Setting& setting, const std::string& key) {
    if (!entry.is_map()) {
      throw LocatedError(entry.mark, key, "this must be a map with a `kind`: " + join(setting.words, ", "));
    }
    if (const Entry* const kind = entry.find("kind"); kind != nullptr && !kind->is_null()) {
      read_value(*kind, setting, key + ".kind");
      note_quantity(key + ".kind", Quantity::text);
    }
    if (setting.get().empty()) {
      throw LocatedError(entry.key_mark.source ? entry.key_mark : entry.mark, key,
                         "`kind` is missing; choose from " + join(setting.words, ", "));
    }
    read_members(entry, setting.members(), key, std::get<std::string>(setting.get().front()));
  }

  void read_toggled(const Entry& entry, const Setting& setting, const std::string& key) {
    const bool is_short_form = entry.is_scalar() && !setting.shorthand.empty() &&
                               in_plain_signs(entry.text).find_first_of("0123456789") != std::string::npos;
    if (entry.is_scalar() && !is_short_form) {
      read_value(entry, setting, key);
      return;
    }
    setting.set(true);
    read_group(entry, setting, key);
  }

  void read_list(const Entry& entry, const Setting& setting, const std::string& key) {
    std::size_t index = 0;
    for (const Entry& item : as_list(entry)) read(item, setting.add_item(""), join_keys(key, std::to_string(index++)));
  }

  void read_named(const Entry& entry, const Setting& setting, const std::string& key) {
    if (!entry.is_map()) throw LocatedError(entry.mark, key, "this must be a map from names to their settings");
    for (const Entry& child : entry.children) {
      if (!setting.has_dotted_names) problems_.attempt([&] { check_name(child, key); });
      read(child, setting.add_item(child.key), join_keys(key, child.key));
    }
  }

  static std::span<const Entry> as_list(const Entry& entry) {
    return entry.is_list() ? entry.items() : std::span(&entry, 1);
  }

  static std::string example(const Settings& members) {
    return members.empty() ? "{}" : "{" + members.front().name + ": ...}";
  }

  static std::vector<std::string> names_of(const Settings& members, bool has_kind) {
    std::vector<std::string> names;
    std::ranges::transform(members, std::back_inserter(names), &Setting::name);
    if (has_kind) names.emplace_back("kind");
    return names;
  }

  Quantities* quantities_;
  Problems problems_;
};

}  // namespace

void read_settings(const Entry& map, const Settings& settings, Quantities* quantities) {
  Reader(quantities).read_all(map, settings);
}

Value parse_checked(const Setting& setting, const std::string& text) {
  if (!setting.words.empty()) {
    if (auto word = match_word(text, setting.words)) return *word;
    throw InputError(fmt::format("unknown {} '{}'; {}", setting.form == Setting::Form::kinded ? "kind" : "value", text,
                                 suggest(text, setting.words)));
  }
  Value value = parse(setting.quantity, text);
  if (setting.least && magnitude(value) < magnitude(*setting.least)) {
    throw InputError(
        fmt::format("{} is too small; the least is {}", text, show_bound(setting.quantity, *setting.least)));
  }
  if (setting.most && magnitude(value) > magnitude(*setting.most)) {
    throw InputError(fmt::format("{} is too large; the most is {}", text, show_bound(setting.quantity, *setting.most)));
  }
  return value;
}

void refuse_grouping_point(const std::string& bytes) {
  if (const std::size_t point = bytes.find('.'); point <= 3 && bytes.substr(point) == ".000") {
    throw InputError(
        fmt::format("{} has a point, which could group digits or mark decimals; leave it out", cite(bytes)));
  }
}

void check_name(const Entry& entry, const std::string& key) {
  if (entry.key.empty() || entry.key.find('.') != std::string::npos) {
    throw LocatedError(entry.key_mark, join_keys(key, entry.key),
                       "a name must not be empty or contain a dot, since dotted keys refer to it");
  }
}

std::string unknown_key_message(const Entry& entry, const std::vector<std::string>& known, const std::string& kind) {
  const std::string unknown = fmt::format("unknown key{}; ", kind.empty() ? "" : " for " + kind);
  const std::vector<std::string> parts = split(entry.key, ":");
  if (parts.size() == 2 && match_word(parts.front(), known)) {
    return unknown + "put a space after the colon, as in " + join(parts, ": ");
  }
  return unknown + suggest(entry.key, known);
}

std::optional<std::string> match_word(const std::string& typed, const std::vector<std::string>& words) {
  const auto found = std::ranges::find(words, plain_spelling(typed), plain_spelling);
  return found == words.end() ? std::nullopt : std::optional(*found);
}

const Setting* find_setting(const Settings& settings, const std::string& name) {
  const auto found = std::ranges::find(settings, name, &Setting::name);
  return found == settings.end() ? nullptr : &*found;
}

}  // namespace fabricsim
