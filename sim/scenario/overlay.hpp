#pragma once

#include "scenario/problems.hpp"

namespace fabricsim {

/// The one rule for designs, sweeps and --set: maps merge, scalars and lists replace, and null removes a key. A new
/// `kind` keeps the old keys that it also has, except those that define the old protocol.
///
/// A topology named by a file, relative to `folder`, is read in, so that later overlays can change its keys.
void overlay(Entry& scenario, Entry patch, const std::filesystem::path& folder, Problems& problems);
/// The same, but throws LocatedError.
void overlay(Entry& scenario, Entry patch, const std::filesystem::path& folder);

/// The patch that gives a dotted key this value.
Entry patch_for(const std::string& dotted_key, const Entry& value);

}  // namespace fabricsim
