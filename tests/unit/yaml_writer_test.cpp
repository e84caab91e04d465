#include "scenario/yaml_writer.hpp"

#include "support/catch.hpp"

namespace fabricsim {

TEST_CASE("any text reads back as it was written, as a key or a value, inline or not") {
  const std::vector<std::string> signs{"",   "a",  " ",    "\t", "\n", "?",  ":",  "-",      ",", "#", "[",
                                       "}",  "*",  "&",    "!",  "|",  ">",  "%",  "@",      "'", "~", "`",
                                       "\"", "\\", "null", "，", "：", "【", "＃", "\u00A0", "甲"};
  std::vector<std::string> misread;
  for (const std::string& first : signs) {
    for (const std::string& second : signs) {
      const std::string pair = first + second;
      for (const std::string& text : {pair, "a" + pair + "a"}) {
        const Entry value{.type = Entry::Type::scalar, .key = text, .text = text};
        const Entry list{.type = Entry::Type::list, .key = "list", .children = {value, value}};
        const Entry map{.type = Entry::Type::map, .key = "map", .children = {value, list}};
        for (const bool has_inline_maps : {false, true}) {
          const std::string yaml = to_yaml(map, {.has_inline_maps = has_inline_maps});
          try {
            if (load_text(yaml, "test").take("map").to_text() != map.to_text()) misread.push_back(yaml);
          } catch (const LocatedError&) {
            misread.push_back(yaml);
          }
        }
      }
    }
  }
  CAPTURE(misread);
  CHECK(misread.empty());
}

}  // namespace fabricsim
