#pragma once

#include <map>

#include "core/settings.hpp"
#include "scenario/document.hpp"

namespace fabricsim {

/// The quantity of each single value read, by its dotted key. Maps and lists count as text.
using Quantities = std::map<std::string, Quantity>;

/// Fills in the fields that `settings` are bound to, from a map. Throws LocatedError.
void read_settings(const Entry& map, const Settings& settings, Quantities* quantities = nullptr);

/// Refuses a key that cannot be the name of a design, job or fault.
void check_name(const Entry& entry, const std::string& key);

/// The word among `words` that `typed` spells, ignoring letter case, hyphens and underscores.
std::optional<std::string> match_word(const std::string& typed, const std::vector<std::string>& words);

const Setting* find_setting(const Settings& settings, const std::string& name);

}  // namespace fabricsim
