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

/// The start of some UTF-8: a full-width sign, curly quote or special space as the ASCII sign that it stands for, and
/// anything else as one byte. The end of the text reads as the end of a line.
struct Sign {
  char plain;
  std::size_t size;  ///< In bytes.
};
Sign first_sign(std::string_view text);

/// In ASCII as far as `first_sign` goes, trimmed, and without curly quotes around it.
std::string in_plain_signs(std::string_view text);

/// What is left of a word without its letter case, hyphens, underscores and spaces.
std::string plain_spelling(std::string_view word);

/// The trimmed parts between separators.
std::vector<std::string> split(std::string_view text, std::string_view separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// "1 host", "2 hosts".
std::string counted(std::size_t count, std::string_view noun);

/// The known word that `word` is most likely a slip for, if any is close.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& known);

/// "did you mean 'x'?" when a known word is close to `word`, and otherwise a list of the known words.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace fabricsim
