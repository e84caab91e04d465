#pragma once

#include <optional>

#include "core/quantity.hpp"
#include "core/text.hpp"
#include "scenario/document.hpp"

namespace fabricsim::importing {

using Word = LocatedText;
using Words = std::vector<Word>;

/// Whether it is meant as a number, even as one that will be refused.
bool looks_numeric(std::string_view text);
/// Joins `100 Gbps` into one word.
Words with_units_attached(const Words& words);

/// A file that is being imported: its lines, its values and what is wrong with them.
class Source {
 public:
  /// Thrown to stop reading a file. `errors` then says why.
  struct Abandoned : std::exception {};

  Source(const std::filesystem::path& path, std::string text);

  const std::filesystem::path& path() const { return path_; }
  std::string_view text() const { return text_; }
  Mark mark(const Word& word = {}) const { return {name_, word.line, word.column}; }

  void rewind();
  /// As typed, with the number of the line; nothing at the end of the file.
  std::optional<Word> next_line();
  /// The words of the next line that has any, up to a `#`; none at the end of the file. `blanks` are extra separators.
  Words next_words(std::string_view blanks = "");

  /// Each records an error and returns nothing for a bad value. A bare number is in `unit`.
  std::optional<std::int64_t> count(const Word& word, const std::string& key, std::int64_t least, std::int64_t most);
  std::optional<Bytes> size(const Word& word, const std::string& key, Bytes least, std::string_view unit = "");
  std::optional<Time> time(const Word& word, const std::string& key, Time most, std::string_view unit);
  std::optional<Rate> rate(const Word& word, const std::string& key, std::string_view unit);
  std::optional<double> share(const Word& word, const std::string& key, std::string_view unit = "");

  /// Records an error unless the line has exactly the fields that `layout` names.
  bool has_fields(const Words& words, std::string_view layout);
  void error(const Word& word, const std::string& key, const std::string& message);
  [[noreturn]] void abandon(const Word& word, const std::string& key, const std::string& message);
  void abandon_if_wrong() const;
  const std::vector<Problem>& errors() const { return errors_; }

 private:
  template <class T>
  std::optional<T> value(const Word& word, const std::string& key, Quantity quantity, T least, T most,
                         std::string_view unit);

  std::filesystem::path path_;
  std::shared_ptr<const std::string> name_;
  std::string text_;
  std::size_t offset_ = 0;
  int line_ = 0;
  std::vector<Problem> errors_;
};

inline constexpr Time latest_start = 1'000'000s;

}  // namespace fabricsim::importing
