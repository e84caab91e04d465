#pragma once

#include "experiment/result.hpp"

namespace fabricsim {

/// A result as bytes that only this build can read.
std::string pack(const RunResult& result);
/// Nothing if they were cut short or changed.
std::optional<RunResult> unpack(std::string_view bytes);

}  // namespace fabricsim
