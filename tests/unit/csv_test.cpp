#include "core/csv.hpp"

#include "support/catch.hpp"

namespace fabricsim {
namespace {

/// Each cell as text@line:column.
std::string csv_cells(std::string_view text, std::string_view separator) {
  std::vector<std::string> cells;
  for (CsvReader reader(text, separator); !reader.at_end();) {
    for (const LocatedText& cell : reader.read_row()) {
      cells.push_back(cell.text + "@" + std::to_string(cell.line) + ":" + std::to_string(cell.column));
    }
  }
  return join(cells, "|");
}

}  // namespace

TEST_CASE("CSV cells are unquoted and trimmed, and know their places") {
  CHECK(csv_cells("a, \"b,\"\"c\"\"\" ,\n\n5\" disk", ",") == "a@1:1|b,\"c\"@1:4|@1:15|@2:1|5\" disk@3:1");
  CHECK(csv_cells("\"a\n\nb\",c\nd", ",") == "a  b@1:1|c@3:4|d@4:1");
  CHECK(csv_cells("甲，\"乙，丙\"，丁", "，") == "甲@1:1|乙，丙@1:3|丁@1:9");
  CHECK(csv_cells("a\t\tb", "\t") == "a@1:1|@1:3|b@1:4");
  CHECK(csv_cells(" a \t b", " ") == "a@1:2|b@1:6");
}

TEST_CASE("a CSV quote that does not end its cell is refused") {
  for (const char* text : {"\"a", "\"a\nb", "\"a\"b,c\n\"d\",e"}) {
    CHECK_THROWS_WITH(csv_cells(text, ","), contains("a quote opens in this row"));
  }
}

}  // namespace fabricsim
