#pragma once

#include "core/csv.hpp"
#include "import/scenario_builder.hpp"
#include "import/source.hpp"

namespace fabricsim::importing {

struct TableHeader {
  Words cells;
  std::string_view separator;
};

/// Each of a file's first lines, as each separator would part it, from the likeliest separator to the space. Whatever
/// is above the true header is a title.
std::vector<TableHeader> possible_headers(Source& source);

/// The rows under a header, as a spreadsheet or a person writes them.
class TableReader {
 public:
  TableReader(Source& source, ScenarioBuilder& builder, const TableHeader& header);

  /// The next row that is neither blank nor a comment, without its empty last cells; none at the end of the file.
  Words next_row();

 private:
  Words read_cells(const Word& line);

  Source& source_;
  ScenarioBuilder& builder_;
  std::string_view separator_;
  std::size_t columns_;
  CsvReader reader_;
};

}  // namespace fabricsim::importing
