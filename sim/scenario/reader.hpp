#pragma once

#include <map>

#include "core/settings.hpp"
#include "scenario/document.hpp"

namespace fabricsim {

/// For the dotted keys that are asked about, the quantity of the value read. Maps and lists count as text.
using Quantities = std::map<std::string, std::optional<Quantity>>;

/// Fills in the fields that `settings` are bound to, from a map. Throws LocatedError, with all that is wrong.
void read_settings(const Entry& map, const Settings& settings, Quantities* quantities = nullptr);

/// One value, within the setting's range or among its words. Throws InputError.
Value parse_checked(const Setting& setting, const std::string& text);

/// Throws InputError for a size like 2.000, which is how some spreadsheets write two thousand.
void refuse_grouping_point(const std::string& bytes);

/// Refuses a key that cannot be the name of a design, job or fault.
void check_name(const Entry& entry, const std::string& key);

/// What is wrong with a key that is none of `known`, and what would be right.
std::string unknown_key_message(const Entry& entry, const std::vector<std::string>& known,
                                const std::string& kind = "");

/// The word among `words` that `typed` spells, ignoring letter case, hyphens, underscores and spaces.
std::optional<std::string> match_word(const std::string& typed, const std::vector<std::string>& words);

const Setting* find_setting(const Settings& settings, const std::string& name);

}  // namespace fabricsim
