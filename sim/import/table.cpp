#include "import/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace fabricsim::importing {
namespace {

constexpr std::size_t longest_row = 1'000'000;
constexpr std::size_t most_cells = 10'000;

bool is_blank(const std::string& text) { return trim(in_ascii_forms(text)).empty(); }

/// Takes what is between the quotes that `rest` begins with. Nothing if they are not closed.
std::optional<std::string> take_quoted(std::string_view& rest) {
  std::string text;
  for (bool is_first = true; rest.starts_with('"'); is_first = false) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    text.append(is_first ? "" : "\"").append(rest.substr(1, close - 1));
    rest.remove_prefix(close + 1);
  }
  return text;
}

}  // namespace

std::optional<Words> Table::split_cells(const Word& line, std::string_view separator) {
  const bool by_blanks = separator == " ";
  Words cells;
  int column = 1;
  for (std::string_view rest = line.text; cells.size() < most_cells;) {
    const std::string_view whole = rest;
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(separator == "\t" ? " " : " \t")));
    const int indent = static_cast<int>(whole.size() - rest.size());
    const std::optional<std::string> quoted = take_quoted(rest);
    if (!quoted) return std::nullopt;
    const std::size_t end = by_blanks ? rest.find_first_of(" \t") : rest.find(separator);
    cells.push_back({std::string(trim(*quoted + std::string(rest.substr(0, end)))), line.line, column + indent});
    if (is_blank(cells.back().text)) cells.back().text.clear();
    if (end == std::string_view::npos) break;
    rest.remove_prefix(end + separator.size());
    column += count_characters(whole.substr(0, whole.size() - rest.size()));
  }
  return cells;
}

Words Table::next_row(std::size_t columns) {
  while (const std::optional<Word> line = source_.next_line()) {
    if (trim(line->text).starts_with('#')) {
      if (!commented_row_ && split_cells(*line, separator_).value_or(Words{}).size() >= 3) commented_row_ = line;
    } else if (Words cells = line->text.empty() ? Words{} : read_cells(*line, columns); !cells.empty()) {
      return cells;
    }
  }
  return {};
}

Words Table::read_cells(Word line, std::size_t columns) {
  // A quoted cell may run over several lines.
  constexpr int most_lines = 100;
  std::optional<Words> cells = split_cells(line, separator_);
  for (int lines = 1; !cells; ++lines) {
    const std::optional<Word> more = source_.next_line();
    if (!more || lines == most_lines || line.text.size() > longest_row) {
      source_.abandon(line, "", "a quote opens in this row and is not closed; close it");
    }
    line.text += " " + more->text;
    cells = split_cells(line, separator_);
  }
  // A row typed with another keyboard layout than the header was.
  if (cells->size() < columns) {
    const auto retyped = split_cells({in_ascii_forms(line.text), line.line}, in_ascii_forms(separator_));
    if (retyped && retyped->size() > cells->size() && retyped->size() <= columns) cells = retyped;
  }
  while (!cells->empty() && cells->back().text.empty()) cells->pop_back();
  return std::move(*cells);
}

}  // namespace fabricsim::importing
