#include "import/source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "topology/topology.hpp"

namespace fabricsim::importing {
namespace {

constexpr std::size_t most_errors = 20;
constexpr std::size_t longest_word = 1000;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// 1 000, 1'000, 1,000.5 and 1,000,000 can mean only one thing; 1,000 is left to be refused.
std::string ungrouped(std::string text) {
  const bool commas_group = std::ranges::count(text, ',') > 1 || text.find('.', text.find(',')) != std::string::npos;
  for (std::size_t at = 1; at + 3 < text.size(); ++at) {
    const bool is_mark = text[at] == ' ' || text[at] == '\'' || (text[at] == ',' && commas_group);
    const bool before_three = is_digits(text.substr(at + 1, 3)) && !is_digit(text[at + 4]);
    if (is_mark && is_digit(text[at - 1]) && before_three) text.erase(at, 1);
  }
  return text;
}

}  // namespace

bool looks_numeric(std::string_view text) {
  const std::string rest = lower_case(text.substr(std::min(text.find_first_not_of("+-."), text.size())));
  return !rest.empty() && (is_digit(rest.front()) || rest == "nan" || rest == "inf" || rest == "infinity");
}

Words with_units_attached(const Words& words) {
  static const std::vector<std::string> units =
      split("b kb mb gb kib mib gib bps mbps gbps tbps mb/s gb/s ns us µs μs ms s %", " ");
  Words joined;
  for (const Word& word : words) {
    if (!joined.empty() && looks_numeric(joined.back().text) && std::ranges::count(units, lower_case(word.text)) > 0) {
      joined.back().text += " " + word.text;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

Source::Source(const std::filesystem::path& path, std::string text)
    : path_(path), name_(std::make_shared<std::string>(path.string())), text_(std::move(text)) {}

void Source::rewind() {
  offset_ = 0;
  line_ = 0;
}

std::optional<Word> Source::next_line() {
  constexpr std::size_t longest_line = 8 * most_nodes;  // One line lists every switch.
  if (offset_ >= text_.size()) return std::nullopt;
  const std::size_t end = std::min(text_.find('\n', offset_), text_.size());
  ++line_;
  if (end - offset_ > longest_line) {
    abandon({"", line_, 1}, "", fmt::format("this line has over {} bytes, the limit", longest_line));
  }
  Word line{text_.substr(offset_, end - offset_), line_, 1};
  offset_ = end + 1;
  // What was copied from a chat or a README comes between Markdown's fences.
  if (line.text.starts_with("```")) line.text.clear();
  return line;
}

Words Source::next_words(std::string_view blanks) {
  const std::string parting = std::string(" \t\f\v\x1A\"") + std::string(blanks);
  Words words;
  for (std::optional<Word> line; words.empty() && (line = next_line());) {
    const std::string text = in_ascii_forms(line->text);
    std::size_t counted_to = 0;
    for (std::size_t at = text.find_first_not_of(parting); at != std::string::npos && text[at] != '#';) {
      const std::size_t end = text.find_first_of(parting, at);
      line->column += count_characters(text.substr(counted_to, at - counted_to));
      words.push_back({text.substr(at, end - at), line->line, line->column});
      if (words.size() > most_nodes) abandon(*line, "", fmt::format("this line has over {} words", most_nodes));
      counted_to = at;
      at = text.find_first_not_of(parting, end);
    }
  }
  return words;
}

template <class T>
std::optional<T> Source::value(const Word& word, const std::string& key, Quantity quantity, T least, T most,
                               std::string_view unit) {
  try {
    if (word.text.size() > longest_word) throw InputError(cite(word.text) + " is far too long for a number");
    std::string text = ungrouped(in_plain_signs(word.text));
    if (text.empty()) throw InputError("this is empty; give a value");
    const bool is_bare = looks_numeric(text) && (is_digit(text.back()) || text.back() == '.');
    if (is_bare && text.find(',') == std::string::npos) text += unit;
    const T read = std::get<T>(parse(quantity, text));
    if (read < least) throw InputError(fmt::format("{} is too small; the least is {}", text, show(quantity, least)));
    if (read > most) throw InputError(fmt::format("{} is too large; the most is {}", text, show(quantity, most)));
    return read;
  } catch (const InputError& refusal) {
    error(word, key, refusal.what());
    return std::nullopt;
  }
}

std::optional<std::int64_t> Source::count(const Word& word, const std::string& key, std::int64_t least,
                                          std::int64_t most) {
  return value(word, key, Quantity::count, least, most, "");
}

std::optional<Bytes> Source::size(const Word& word, const std::string& key, Bytes least, std::string_view unit) {
  return value(word, key, Quantity::size, least, 65536 * GiB, unit);
}

std::optional<Time> Source::time(const Word& word, const std::string& key, Time most, std::string_view unit) {
  return value(word, key, Quantity::time, Time{}, most, unit);
}

std::optional<Rate> Source::rate(const Word& word, const std::string& key, std::string_view unit) {
  return value(word, key, Quantity::rate, mbps(1), gbps(1e6), unit);
}

std::optional<double> Source::share(const Word& word, const std::string& key, std::string_view unit) {
  return value(word, key, Quantity::fraction, 0.0, 1.0, unit);
}

bool Source::has_fields(const Words& words, std::string_view layout) {
  const std::size_t wanted = split(layout, " ").size();
  if (words.size() == wanted) return true;
  error(words[std::min(wanted, words.size() - 1)], "",
        fmt::format("this line has {}; write {}: {}", counted(words.size(), "field"), wanted, layout));
  return false;
}

void Source::error(const Word& word, const std::string& key, const std::string& message) {
  Problem& problem = errors_.emplace_back();
  if (errors_.size() > most_errors) {
    problem.mark = mark();
    problem.message = fmt::format("there are more errors; these are the first {}", most_errors);
    throw Abandoned();
  }
  problem.mark = mark(word);
  problem.key = printable(key);
  problem.message = printable(message);
}

void Source::abandon(const Word& word, const std::string& key, const std::string& message) {
  error(word, key, message);
  throw Abandoned();
}

void Source::abandon_if_wrong() const {
  if (!errors_.empty()) throw Abandoned();
}

}  // namespace fabricsim::importing
