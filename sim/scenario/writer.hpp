#pragma once

#include "core/settings.hpp"
#include "scenario/document.hpp"

namespace fabricsim {

/// The settings' present values, as a map. An unset one with a description of its default reads "auto (...)".
Entry write_settings(const Settings& settings);

}  // namespace fabricsim
