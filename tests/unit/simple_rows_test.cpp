#include "scenario/simple_rows.hpp"

#include "scenario/document.hpp"
#include "support/catch.hpp"

namespace fabricsim {
namespace {

std::string with_places(const Entry& entry) {
  std::string text = entry.key + "=" + entry.text + (entry.is_null() ? "~" : "");
  for (const Mark& mark : {entry.key_mark, entry.mark}) text += "@" + std::to_string(mark.line * 1000 + mark.column);
  for (const Entry& child : entry.children) text += "(" + with_places(child) + ")";
  return text;
}

}  // namespace

TEST_CASE("only rows of plain words are taken out") {
  const SimpleRows taken = take_simple_rows("a:\n  - {b: 1.5, c: d_e}\n  - {b: null}\n  - {b: [1]}\n  - {b}\n- {}");
  CHECK(taken.rest == "a:\n  - {}\n  - {b: null}\n  - {b: [1]}\n  - {b}\n- {}");
  REQUIRE(taken.rows.size() == 1);
  CHECK(words_of(taken.rows.front()) == std::vector<std::string_view>{"b", "1.5", "c", "d_e"});
}

TEST_CASE("simple rows read as yaml-cpp would read them, places included") {
  // A space at its end leaves a row to yaml-cpp.
  const auto text = [](const std::string& end) {
    return "标题: 甲\nflows: &all\n  - {from: a, size: 1}" + end + "  - {名: 乙, x: y}\n  - {to: b}" + end +
           "丙: {丁: *all}\n";
  };
  CHECK(with_places(load_text(text("\n"), "file")) == with_places(load_text(text(" \n"), "file")));
}

TEST_CASE("what only looks like a row stays text") {
  const Entry file = load_text("title: |\n  - {a: b}\nlist:\n  - {c: d}\n", "file");
  CHECK(file.find("title")->text == "- {a: b}\n");
  CHECK(file.find("list")->children.at(0).find("c")->text == "d");
}

}  // namespace fabricsim
