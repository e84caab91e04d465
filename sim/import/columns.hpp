#pragma once

#include "import/source.hpp"

namespace fabricsim::importing {

enum class Field : std::uint8_t { from, to, size, start, name, id, after, priority };

/// What a heading in a CSV of flows stands for.
struct Heading {
  Field field;
  std::string unit;  ///< Of the bare numbers under it.
};

/// Without spaces either. Characters beyond ASCII stay.
std::string without_punctuation(std::string text);

/// Knows `src`, `Size (MB)`, `start_us` and `大小（MB）` alike.
std::optional<Heading> read_heading(const std::string& text);

/// From a cell in a row of units. Empty if it has only punctuation, and nothing if it has something else.
std::optional<std::string> read_unit(Field field, const std::string& text);

/// With a symbol in place of a unit that is spelt out, as in `5 seconds` or `5字节`.
std::string with_unit_symbol(const std::string& text);

}  // namespace fabricsim::importing
