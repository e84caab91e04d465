#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>

namespace fabricsim {
namespace {

bool begins_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

/// Insertions, deletions, substitutions and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector cost(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t substitution = from[i - 1] == to[j - 1] ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + substitution});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  return boost::trim_copy_if(text,
                             [](char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; });
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(text, lowered.begin(), [](unsigned char byte) { return std::tolower(byte); });
  return lowered;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}

int count_characters(std::string_view utf8) { return static_cast<int>(std::ranges::count_if(utf8, begins_character)); }

Sign first_sign(std::string_view text) {
  if (text.empty()) return {'\n', 0};
  if (static_cast<unsigned char>(text.front()) < 0xC2) return {text.front(), 1};
  // U+FF01 to U+FF5E are ASCII's ! to ~, in the same order.
  if (const std::string_view wide = text.substr(0, 3); wide.size() == 3 && wide >= "！" && wide <= "～") {
    return {static_cast<char>(' ' + (wide[1] & 1) * 64 + (wide[2] & 63)), 3};
  }
  constexpr auto others = std::to_array<std::pair<std::string_view, char>>({{"\u00A0", ' '},
                                                                            {"\u2009", ' '},
                                                                            {"\u202F", ' '},
                                                                            {"\u3000", ' '},
                                                                            {"\u2212", '-'},
                                                                            {"、", ','},
                                                                            {"。", '.'},
                                                                            {"【", '['},
                                                                            {"】", ']'},
                                                                            {"“", '"'},
                                                                            {"”", '"'},
                                                                            {"‘", '\''},
                                                                            {"’", '\''}});
  for (const auto& [wide, plain] : others) {
    if (text.starts_with(wide)) return {plain, wide.size()};
  }
  return {text.front(), 1};
}

std::string in_ascii_forms(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  std::string plain;
  for (; !text.empty(); text.remove_prefix(first_sign(text).size)) plain += first_sign(text).plain;
  return plain;
}

std::string in_plain_signs(std::string_view text) {
  text = trim(text);
  const bool is_quoted =
      (text.starts_with("“") && text.ends_with("”")) || (text.starts_with("‘") && text.ends_with("’"));
  const std::string plain = in_ascii_forms(text);
  return std::string(trim(is_quoted ? plain.substr(1, plain.size() - 2) : plain));
}

std::string plain_spelling(std::string_view word) {
  std::string plain = lower_case(in_plain_signs(word));
  std::erase_if(plain, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  return plain;
}

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  boost::iter_split(parts, text, boost::first_finder(separator));
  for (std::string& part : parts) part = trim(part);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 127; }, '?');
  return text;
}

std::string cite(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 60);
  while (end < text.size() && !begins_character(text[end])) ++end;
  return fmt::format("'{}{}'", printable(std::string(text.substr(0, end))), end < text.size() ? "..." : "");
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& known) {
  const auto stem = [](std::string_view text) { return lower_case(text.substr(0, 64)); };
  const std::string typed = stem(word);
  const auto distance = [&](const std::string& candidate) { return edit_distance(typed, stem(candidate)); };
  const auto best = std::ranges::min_element(known, {}, distance);
  if (best == known.end() || distance(*best) > std::max<std::size_t>(1, (typed.size() + 1) / 3)) return std::nullopt;
  return *best;
}

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none to choose from";
  if (const auto meant = closest(word, known)) return fmt::format("did you mean '{}'?", *meant);
  constexpr std::size_t most_listed = 40;
  if (known.size() > most_listed) return fmt::format("choose from {}, ..., {}", known.front(), known.back());
  return "choose from " + join(known, ", ");
}

}  // namespace fabricsim
