#pragma once

#include "core/settings.hpp"
#include "scenario/document.hpp"

namespace fabricsim {

/// The settings' present values, as a map. One that is unset and says what then holds reads "auto (...)".
Entry write_settings(const Settings& settings);

/// A map as indented YAML.
std::string to_block_text(const Entry& map, std::size_t indent = 0);

}  // namespace fabricsim
