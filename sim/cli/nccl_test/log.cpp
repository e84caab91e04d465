// The columns differ between versions and collectives, so a time is recognised by the bandwidth that follows it.

#include "cli/nccl_test/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <set>
#include <sstream>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"

namespace fabricsim {
namespace {

using Words = std::vector<std::string>;

Words words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::optional<double> as_number(const std::string& word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc{} && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

/// Drops what mpirun ("[1,0]<stdout>:") and srun ("0:") put before a line.
std::string without_label(const std::string& line) {
  if (const std::size_t label = line.find("<stdout>:"); label != std::string::npos) return line.substr(label + 9);
  const std::size_t colon = line.find(':');
  return colon != std::string::npos && is_digits(trim(line.substr(0, colon))) ? line.substr(colon + 1) : line;
}

/// A message such as "node1:417:502 [0] NCCL INFO ..." can begin in the middle of a row, which goes on after it.
std::vector<Words> read_lines(const std::string& text) {
  std::istringstream in(text);
  std::vector<Words> lines;
  bool is_cut = false;
  for (std::string line; std::getline(in, line);) {
    Words words = words_of(without_label(line));
    const auto message = std::ranges::adjacent_find(
        words, [](const auto& word, const auto& next) { return std::ranges::count(word, ':') == 2 && next[0] == '['; });
    const bool has_message = message != words.end();
    words.erase(message, words.end());
    if (words.empty()) continue;
    const bool begins_anew = words[0][0] == '#' || (words.size() > 2 && is_digits(words[0]) && is_digits(words[1]));
    if (!is_cut || begins_anew) lines.emplace_back();
    lines.back().insert(lines.back().end(), words.begin(), words.end());
    is_cut = has_message;
  }
  return lines;
}

void read_row(const Words& words, NcclLog& log) {
  if (words.size() < 6 || !is_digits(words[0]) || words[0].size() > 15 || !is_digits(words[1])) return;
  const Bytes size = std::stoll(words[0]);
  std::vector<double> times;
  for (std::size_t at = 2; at + 2 < words.size() && size > 0; ++at) {
    const auto time = as_number(words[at]);
    const auto algbw = as_number(words[at + 1]);
    const auto busbw = as_number(words[at + 2]);
    if (!(time > 0) || !algbw || !busbw) continue;
    if (std::abs(static_cast<double>(size) / *time / 1e3 - *algbw) > 0.006 + 0.03 * *algbw) continue;
    times.push_back(*time);
    if (*algbw >= 1) log.bus_factor = *busbw / *algbw;
    at += 2;
  }
  if (!times.empty()) log.microseconds.try_emplace(size, NcclLog::Times{times.front(), times.back()});
}

std::string read_log_text(const std::filesystem::path& file) {
  std::optional<std::string> bytes;
  try {
    return decode_text(bytes.emplace(read_bytes(file)));
  } catch (const InputError& error) {
    // Other programs write stray bytes into a job's log, which need not spoil its table.
    if (bytes) return *bytes;
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace

NcclLog read_nccl_log(const std::filesystem::path& file) {
  NcclLog log;
  std::set<std::string> hosts;
  std::set<std::string> ranks;
  for (const Words& words : read_lines(read_log_text(file))) {
    const auto on = std::ranges::find(words, "on");
    if (words.size() > 2 && words[0] == "#" && words[1] == "Rank" && words.end() - on > 1) {
      ranks.insert(words[2]);
      hosts.insert(on[1]);
      const std::string device = lower_case(join({on + 2, words.end()}, " "));
      for (const char* kind : {"a100", "h100", "h200", "b200", "gb200"}) {
        if (device.find(kind) != std::string::npos) log.host_kind = kind;
      }
    }
    read_row(words, log);
  }
  if (log.microseconds.empty()) {
    throw InputError(fmt::format("{} has no rows of an nccl-tests table: size, count, type, ..., time, algbw, busbw",
                                 file.string()));
  }
  log.hosts = static_cast<int>(hosts.size());
  log.ranks = static_cast<int>(ranks.size());
  return log;
}

}  // namespace fabricsim
