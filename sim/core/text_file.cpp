#include "core/text_file.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <memory>

#include "core/errors.hpp"

namespace fabricsim {
namespace {

/// By the byte-order mark, or else by the NULs around a first character in ASCII (YAML 1.2, section 5.2).
const char* encoding_of(std::string_view bytes) {
  const auto is_nul = [&](std::size_t index) { return index < bytes.size() && bytes[index] == '\0'; };
  if (is_nul(0)) return is_nul(1) ? "UTF-32BE" : "UTF-16BE";
  if (is_nul(1) || bytes.starts_with("\xFF\xFE")) return is_nul(2) && is_nul(3) ? "UTF-32LE" : "UTF-16LE";
  return bytes.starts_with("\xFE\xFF") ? "UTF-16BE" : "UTF-8";
}

/// Appends as much as is valid, and says whether that was all.
bool append_as_utf8(std::string_view bytes, std::string& text) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", encoding_of(bytes)), iconv_close);
  char* input = const_cast<char*>(bytes.data());
  std::size_t unread = bytes.size();
  for (std::array<char, 65536> block{}; unread > 0;) {
    char* output = block.data();
    std::size_t room = block.size();
    const bool has_stopped = iconv(converter.get(), &input, &unread, &output, &room) != 0 && errno != E2BIG;
    text.append(block.data(), output);
    if (has_stopped) return false;
  }
  return true;
}

std::string with_plain_line_ends(std::string_view text) {
  std::string lines;
  lines.reserve(text.size());
  for (char previous = '\0'; const char letter : text) {
    if (letter != '\n' || previous != '\r') lines += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return lines;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  std::string text;
  const bool is_whole = append_as_utf8(bytes, text);
  text = with_plain_line_ends(
      std::string_view(text).substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  if (text.find('\0') != std::string::npos) {
    throw InputError("this is not a text file: it has NUL bytes; save it as plain text, in UTF-8");
  }
  if (!is_whole) {
    throw InputError(
        fmt::format("line {} is neither UTF-8 nor UTF-16, but perhaps GBK or Windows-1252; save the file as UTF-8",
                    std::ranges::count(text, '\n') + 1));
  }
  return text;
}

std::string read_bytes(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("cannot read this file: {}", std::strerror(errno)));
  if (std::filesystem::is_directory(path)) throw InputError("this is a folder; a file is needed");
  // Counted as it is read, since a pipe or a device does not tell its size.
  std::string bytes;
  for (std::array<char, 65536> block{}; file.read(block.data(), block.size()).gcount() > 0;) {
    if (std::ssize(bytes) + file.gcount() > largest_text_file) {
      throw InputError(fmt::format("the file is over {} MiB, the limit", largest_text_file / MiB));
    }
    bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (file.bad()) throw InputError(fmt::format("cannot read this file: {}", std::strerror(errno)));
  return bytes;
}

}  // namespace fabricsim
