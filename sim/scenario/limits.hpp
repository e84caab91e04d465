#pragma once

#include <fmt/core.h>

#include "scenario/document.hpp"

namespace fabricsim {

inline constexpr std::size_t most_values = 4'000'000;
inline constexpr std::size_t deepest_nesting = 32;

[[noreturn]] inline void refuse_size(const Mark& mark) {
  throw LocatedError(mark, "",
                     fmt::format("with its aliases expanded, the file has over {} values, the limit", most_values));
}

[[noreturn]] inline void refuse_depth(const Mark& mark) {
  throw LocatedError(mark, "", fmt::format("this is nested more than {} deep, the limit", deepest_nesting));
}

}  // namespace fabricsim
