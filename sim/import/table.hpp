#pragma once

#include <array>

#include "import/source.hpp"

namespace fabricsim::importing {

/// The rows of a CSV file, as RFC 4180 has them but with any separator.
class Table {
 public:
  /// A space stands for any run of blanks.
  static constexpr std::array<std::string_view, 8> separators{",", ";", "\t", "|", "，", "；", "、", " "};

  Table(Source& source, std::string_view separator) : source_(source), separator_(separator) {}

  /// The cells of a line, trimmed and unquoted. Nothing if it ends inside quotes.
  static std::optional<Words> split_cells(const Word& line, std::string_view separator);

  /// The next row that is neither blank nor a `#` comment; no cells at the end of the file.
  Words next_row(std::size_t columns);
  /// The first comment so far that has the cells of a row, since a name such as #1 also makes one.
  const std::optional<Word>& commented_row() const { return commented_row_; }

 private:
  Words read_cells(Word line, std::size_t columns);

  Source& source_;
  std::string_view separator_;
  std::optional<Word> commented_row_;
};

}  // namespace fabricsim::importing
