#include "scenario/simple_rows.hpp"

#include <algorithm>

namespace fabricsim {
namespace {

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_' || letter == '.';
}

/// Calls `take` with each word. Returns whether it was all words that can only be text, set apart in the usual way.
template <class Take>
bool scan_row(std::string_view text, Take&& take) {
  constexpr std::size_t longest_word = 200;
  for (bool is_key = true;; is_key = !is_key) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word_letter));
    if (word.empty() || word.size() > longest_word || word == "null" || word == "Null" || word == "NULL") return false;
    take(word);
    text.remove_prefix(word.size());
    if (text.empty()) return !is_key;
    if (!text.starts_with(is_key ? ": " : ", ")) return false;
    text.remove_prefix(2);
  }
}

}  // namespace

SimpleRows take_simple_rows(std::string_view text) {
  SimpleRows taken;
  std::size_t copied = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::size_t dash = std::min(text.find_first_not_of(' ', start), end);
    const std::string_view item = text.substr(dash, end - dash);
    if (!item.starts_with("- {") || !item.ends_with('}')) continue;
    const SimpleRows::Row row{dash + 2, item.substr(3, item.size() - 4)};
    if (!scan_row(row.text, [](std::string_view /*word*/) {})) continue;
    taken.rows.push_back(row);
    taken.rest += text.substr(copied, row.offset + 1 - copied);
    copied = end - 1;
  }
  taken.rest += text.substr(copied);
  return taken;
}

std::vector<std::string_view> words_of(const SimpleRows::Row& row) {
  std::vector<std::string_view> words;
  scan_row(row.text, [&](std::string_view word) { words.push_back(word); });
  return words;
}

}  // namespace fabricsim
