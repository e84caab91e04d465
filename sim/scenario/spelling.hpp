#pragma once

#include "scenario/document.hpp"

namespace fabricsim {

/// Gives each key of a scenario or topology file the spelling that it was declared with, so that all else can compare
/// keys exactly. Names that the user chose, and unknown keys, stay as they are. Top-level keys that start with `x-`
/// only hold anchors, and are dropped.
void respell(Entry& file);

/// The same for a dotted key and its value.
void respell(std::string& dotted_key, Entry& value);

}  // namespace fabricsim
