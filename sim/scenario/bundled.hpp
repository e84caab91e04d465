#pragma once

#include "scenario/document.hpp"

namespace fabricsim {

/// The folder that holds topologies/, scenarios/ and analysis/.
std::filesystem::path bundle_folder();

/// Reads the topology that a scalar names: a file relative to `folder`, or a bundled topology. The file holds the
/// topology's keys, or is a scenario with a topology in it.
Entry load_topology(const Entry& name, const std::filesystem::path& folder);

}  // namespace fabricsim
