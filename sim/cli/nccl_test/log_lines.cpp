// The columns differ between versions and collectives, so a time is recognised by the bandwidth that follows it.

#include "cli/nccl_test/log_lines.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <iterator>
#include <regex>
#include <sstream>

#include "cli/nccl_test/table.hpp"
#include "core/text.hpp"

namespace fabricsim {
namespace {

using Strings = std::vector<std::string>;

std::optional<double> as_number(const std::string& word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc{} && end == word.data() + word.size() && std::isfinite(number) ? std::optional(number)
                                                                                           : std::nullopt;
}

Strings words_of(std::string line) {
  static const std::regex colours("\x1b\\[[0-9;]*m");
  constexpr std::size_t longest = 2000;
  line = in_ascii_forms(line.substr(0, longest));
  if (line.find('\x1b') != std::string::npos) line = std::regex_replace(line, colours, " ");
  // mpirun's "[1,0]<stdout>:" is joined to whatever is before and after it.
  boost::replace_all(line, ">:", ">: ");
  boost::replace_all(line, "[1,", " [1,");
  std::ranges::replace_if(line, [](char letter) { return letter == '|' || letter == '#' || letter == '"'; }, ' ');
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// "node1:417:502 [0] NCCL INFO NCCL_ALGO set by environment to Ring" can begin in the middle of a row.
void cut_message(LogLine& line) {
  Strings& words = line.words;
  const auto message = std::ranges::adjacent_find(
      words, [](const auto& word, const auto& next) { return word == "NCCL" && (next == "INFO" || next == "WARN"); });
  if (message == words.end()) return;
  const Strings said(message, words.end());
  if (said.size() > 7 && said[2].starts_with("NCCL_") && said[3] == "set" && said[5] == "environment") {
    const std::string value = join({said.begin() + 7, said.end()}, " ");
    line.variable = said[2] + "=" + value.substr(0, value.find_last_not_of('.') + 1);
  }
  if (said.size() > 4 && said[2] == "NET/IB" && said[4] == "Using") {
    const auto is_nic = [](const std::string& word) {
      return word.starts_with('[') && word.find('/') != std::string::npos;
    };
    line.nics = static_cast<int>(std::ranges::count_if(said, is_nic));
  }
  line.says_sockets = said.size() > 4 && said[2] == "Using" && said[3] == "network" && said[4] == "Socket";
  // The process's name swallows the word before it, which may be a type.
  const auto process = std::find_if(std::make_reverse_iterator(message), words.rend(),
                                    [](const std::string& word) { return std::ranges::count(word, ':') == 2; });
  words.erase(process == words.rend() ? message : process.base() - 1, words.end());
}

bool has_phrase(const Strings& words, std::size_t at, std::initializer_list<std::string_view> phrase) {
  // The first word may have a prefix joined to it.
  return at + phrase.size() <= words.size() && words[at].ends_with(*phrase.begin()) &&
         std::equal(phrase.begin() + 1, phrase.end(), words.begin() + static_cast<std::ptrdiff_t>(at) + 1);
}

LogLine::Kind kind_at(const Strings& words, std::size_t at) {
  using enum LogLine::Kind;
  if (has_phrase(words, at, {"Collective", "test", "starting:"})) return start;
  if (has_phrase(words, at, {"Using", "devices"})) return device_heading;
  if (has_phrase(words, at, {"size", "count", "type"})) return heading;
  if (has_phrase(words, at, {"Out", "of", "bounds", "values"})) return check;
  if (has_phrase(words, at, {"Avg", "bus", "bandwidth"})) return last;
  if (at + 2 >= words.size() || !is_digits(words[at + 1])) return other;
  if (words[at].ends_with("nThread")) return settings;
  if (words[at].ends_with("Rank") && (words[at + 2] == "Group" || words[at + 2] == "Pid")) return device;
  const bool is_size = std::isdigit(static_cast<unsigned char>(words[at].back())) != 0;
  return is_size && element_size(words[at + 2]) ? row : other;
}

bool is_gap(const std::string& word) {
  return word.find("...") != std::string::npos || word.find("…") != std::string::npos ||
         word.find("snip") != std::string::npos;
}

void recognise(LogLine& line) {
  static const std::regex times(R"(\d+-\d+-\d+|\d+:\d+:\d+([.,]\d+)?|\d+\.\d{3,})");
  for (std::size_t at = 0; at < line.words.size(); ++at) {
    line.kind = kind_at(line.words, at);
    if (line.kind == LogLine::Kind::other) continue;
    const auto first = line.words.begin() + static_cast<std::ptrdiff_t>(at);
    if (at > 0) line.label = std::regex_replace(join({line.words.begin(), first}, ""), times, "");
    line.words.erase(line.words.begin(), first);
    return;
  }
  if (std::ranges::any_of(line.words, is_gap)) line.kind = LogLine::Kind::gap;
}

}  // namespace

std::optional<int> as_count(const std::string& word) {
  return is_digits(word) && word.size() < 10 ? std::optional(std::stoi(word)) : std::nullopt;
}

std::vector<LogLine> split_log(const std::string& text) {
  std::istringstream in(text);
  std::vector<LogLine> lines;
  int number = 0;
  for (std::string typed; std::getline(in, typed);) {
    LogLine line;
    line.number = ++number;
    line.words = words_of(typed);
    line.is_comment = trim(typed).starts_with('#');
    cut_message(line);
    recognise(line);
    if (!line.words.empty() || !line.variable.empty() || line.nics > 0 || line.says_sockets) {
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

LoggedRow read_row(const LogLine& line) {
  const Strings& words = line.words;
  const std::string size = words[0].substr(words[0].find_last_not_of("0123456789") + 1);
  LoggedRow row;
  row.line = line.number;
  if (size.size() > 15 || words[1].size() > 15) return row;
  row.size = std::stoll(size);
  row.count = std::stoll(words[1]);
  row.type = words[2];
  std::size_t at = 3;
  if (at < words.size() && !as_number(words[at])) row.reduction = words[at++];
  if (row.reduction == "none" || row.reduction == "N/A") row.reduction.clear();
  read_halves({words.begin() + static_cast<std::ptrdiff_t>(at), words.end()}, row);
  // A long time has no decimals either.
  const bool is_time = !row.halves.empty() && as_number(words[at]) == row.halves.front().microseconds;
  if (at < words.size() && !is_time) row.root = as_count(words[at]).value_or(-1);
  return row;
}

void read_halves(const Strings& words, LoggedRow& row) {
  for (std::size_t at = 0; at + 2 < words.size() && row.halves.size() < 2; ++at) {
    const auto time = as_number(words[at]);
    const auto algbw = as_number(words[at + 1]);
    const auto busbw = as_number(words[at + 2]);
    if (!(time > 0) || !algbw || !busbw || (words[at + 1].find('.') == std::string::npos && algbw < 1000)) continue;
    if (std::abs(static_cast<double>(row.size) / *time / 1e3 - *algbw) > 0.006 + 0.05 * *algbw) continue;
    at += 3;
    // A row that ends in its busbw may have been cut in the middle of it.
    const bool is_whole = at < words.size() || words[at - 1].size() - words[at - 1].find('.') == 3;
    row.halves.push_back(
        {*time, *algbw, is_whole ? *busbw : 0, at < words.size() ? as_number(words[at]) : std::nullopt});
  }
}

}  // namespace fabricsim
