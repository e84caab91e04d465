#pragma once

#include "import/draft.hpp"

namespace fabricsim::importing {

/// The draft as YAML for people to read, with its caveats and comments.
std::string lay_out(const Draft& draft, const std::string& heading);

}  // namespace fabricsim::importing
