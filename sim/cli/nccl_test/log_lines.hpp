#pragma once

#include "cli/nccl_test/log.hpp"

namespace fabricsim {

/// A line of a log, by what it is. Whatever a launcher put before it, and its `#`, do not matter.
struct LogLine {
  /// The first five are in the order in which a run prints them.
  enum class Kind : std::uint8_t { start, settings, device_heading, device, heading, row, check, last, gap, other };

  Kind kind = Kind::other;
  int number = 0;
  std::string label;               ///< The prefix, without any time in it.
  std::vector<std::string> words;  ///< From where its own text begins, up to any message of NCCL's.
  std::string variable;            ///< NAME=value, if NCCL says here that it was set.
  int nics = 0;                    ///< How many NCCL says here that it uses.
  bool says_sockets = false;       ///< NCCL says here that it uses TCP.
  bool is_comment = false;         ///< It begins with `#`.
};

std::vector<LogLine> split_log(const std::string& text);

/// Of a line whose kind is `row`.
LoggedRow read_row(const LogLine& line);
/// Adds the halves that these words have: other output can come between a row's parts.
void read_halves(const std::vector<std::string>& words, LoggedRow& row);

/// Of a whole number that fits an int.
std::optional<int> as_count(const std::string& word);

}  // namespace fabricsim
