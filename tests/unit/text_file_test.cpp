#include "core/text_file.hpp"

#include "core/errors.hpp"
#include "support/catch.hpp"

namespace fabricsim {
namespace {

using namespace std::string_literals;

template <class Action>
std::string refusal_from(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("Every Unicode encoding and line end gives the same text") {
  const std::string bytes =
      GENERATE("a\n中\n"s, "\xEF\xBB\xBF"s + "a\r\n中\r\n", "a\r中\r"s, "\xFF\xFE"s + "a\0\r\0\n\0\x2D\x4E\n\0"s,
               "\xFE\xFF\0a\0\n\x4E\x2D\0\n"s, "a\0\n\0\x2D\x4E\n\0"s, "a\0\0\0\n\0\0\0\x2D\x4E\0\0\n\0\0\0"s);
  CHECK(decode_text(bytes) == "a\n中\n");
}

TEST_CASE("Text longer than a block, and no text at all, are decoded whole") {
  std::string text;
  for (int count = 0; count < 50'000; ++count) text += "中";
  CHECK(decode_text(text) == text);
  CHECK(decode_text("").empty());
}

TEST_CASE("What is not Unicode text is refused, with the cause") {
  CHECK(refusal_from([] { decode_text("a\r\n\xD6\xD0\xCE\xC4"); }).starts_with("line 2 is neither UTF-8 nor UTF-16"));
  CHECK(refusal_from([] { decode_text("PK\3\4\0\0"s); }).starts_with("this is not a text file"));
  CHECK(refusal_from([] { read_text("/no/such/file"); }) == "cannot read this file: No such file or directory");
  CHECK(refusal_from([] { read_text("/"); }) == "this is a folder; a file is needed");
  CHECK(refusal_from([] { read_text("/dev/zero"); }) == "the file is over 64 MiB, the limit");
}

}  // namespace
}  // namespace fabricsim
