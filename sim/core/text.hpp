#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fabricsim {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
bool is_digits(std::string_view text);

/// The trimmed parts between separators.
std::vector<std::string> split(std::string_view text, std::string_view separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// "1 host", "2 hosts".
std::string counted(std::size_t count, std::string_view noun);

/// "did you mean 'x'?" when a known word is close to `word`, and otherwise a list of the known words.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace fabricsim
