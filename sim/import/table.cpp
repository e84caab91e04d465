#include "import/table.hpp"

#include "core/errors.hpp"

namespace fabricsim::importing {
namespace {

/// None if the line is not a whole row.
Words cells_of(const Word& line, std::string_view separator) {
  try {
    return CsvReader(line.text, separator, line.line).read_row();
  } catch (const InputError& /*refusal*/) {
    return {};
  }
}

}  // namespace

std::vector<TableHeader> possible_headers(Source& source) {
  constexpr int most_title_rows = 50;
  constexpr std::size_t longest_header = 10'000;
  Words lines;
  source.rewind();
  for (std::optional<Word> line; (line = source.next_line()) && line->line <= most_title_rows;) {
    if (line->text.size() > longest_header) continue;
    if (line->text.find(',') != std::string::npos) line->text = in_ascii_forms(line->text);
    lines.push_back(std::move(*line));
  }
  source.rewind();

  std::vector<TableHeader> headers;
  for (const std::string_view separator : {",", ";", "\t", "|", "，", "；", "、", " "}) {
    for (const Word& line : lines) {
      if (Words cells = cells_of(line, separator); cells.size() > 1) headers.push_back({std::move(cells), separator});
    }
  }
  return headers;
}

TableReader::TableReader(Source& source, ScenarioBuilder& builder, const TableHeader& header)
    : source_(source),
      builder_(builder),
      separator_(header.separator),
      columns_(header.cells.size()),
      reader_(source.text(), header.separator) {
  while (reader_.line() <= header.cells.front().line) reader_.take_line();
}

Words TableReader::next_row() {
  Words cells;
  while (cells.empty() && !reader_.at_end()) {
    const Word line{std::string(reader_.peek_line()), reader_.line(), 1};
    if (!trim(line.text).starts_with('#') && !line.text.starts_with("```")) {
      cells = read_cells(line);
      continue;
    }
    reader_.take_line();
    // It may be a row with a name such as #1.
    if (cells_of(line, separator_).size() < 3) continue;
    builder_.warn(source_.mark(line), "rows that begin with # are left out as comments");
  }
  return cells;
}

Words TableReader::read_cells(const Word& line) {
  Words cells;
  try {
    cells = reader_.read_row();
  } catch (const InputError& error) {
    source_.abandon(line, "", error.what());
  }
  // A short row may have full-width separators where the header has ASCII ones, or the reverse.
  if (cells.size() < columns_) {
    const Words plain = cells_of({in_ascii_forms(line.text), line.line}, in_ascii_forms(separator_));
    if (plain.size() > cells.size() && plain.size() <= columns_) cells = plain;
  }
  while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
  return cells;
}

}  // namespace fabricsim::importing
