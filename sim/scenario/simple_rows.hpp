#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fabricsim {

/// YAML in which each line like `- {from: host0, size: 1MB}` has been cut down to `- {}`. yaml-cpp takes over 10 us
/// for such a line, and a list of flows can have hundreds of thousands.
struct SimpleRows {
  struct Row {
    std::size_t offset;     ///< Of its brace, in the whole text.
    std::string_view text;  ///< Between its braces.
  };

  std::string rest;
  std::vector<Row> rows{};
};

SimpleRows take_simple_rows(std::string_view text);

/// A row's keys and values, by turns.
std::vector<std::string_view> words_of(const SimpleRows::Row& row);

}  // namespace fabricsim
