#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fabricsim {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
bool is_digits(std::string_view text);
bool is_ascii(std::string_view text);
int count_characters(std::string_view utf8);

/// A word or a cell, and where its file has it. Lines and columns count from 1.
struct LocatedText {
  std::string text;
  int line = 0;
  int column = 0;
};

/// The first character of some UTF-8. A full-width sign, curly quote or special space is given as its ASCII equivalent,
/// and anything else as its first byte. Empty text gives a line end.
struct Sign {
  char plain;
  std::size_t size;  ///< In bytes.
};
Sign first_sign(std::string_view text);

/// With each character as `first_sign` gives it, so that all stay in their columns.
std::string in_ascii_forms(std::string_view text);
/// The same, but trimmed and without curly quotes around it.
std::string in_plain_signs(std::string_view text);

/// What is left of a word without its letter case, hyphens, underscores and spaces.
std::string plain_spelling(std::string_view word);

/// The trimmed parts between separators.
std::vector<std::string> split(std::string_view text, std::string_view separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// With `?` for control characters, which could garble a terminal or end a comment.
std::string printable(std::string text);
/// In quotes, and cut short if long.
std::string cite(std::string_view text);

/// "1 host", "2 hosts".
std::string counted(std::size_t count, std::string_view noun);

/// The known word that `word` is most likely a typo of, if any is close.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& known);

/// "did you mean 'x'?" when a known word is close to `word`, and otherwise a list of the known words.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace fabricsim
