#pragma once

#include "scenario/yaml_normalizer.hpp"

namespace fabricsim {

/// With aliases and merge keys expanded. `file` has no line if the source has none. Throws LocatedError.
Entry parse_yaml(const NormalizedYaml& yaml, const Mark& file);

}  // namespace fabricsim
