#pragma once

#include "scenario/plain_yaml.hpp"

namespace fabricsim {

/// With aliases and merge keys expanded. `file` has no line if the source has none. Throws LocatedError.
Entry parse_yaml(const PlainYaml& yaml, const Mark& file);

}  // namespace fabricsim
