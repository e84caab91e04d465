// From a file's bytes to its entries.

#include <algorithm>
#include <optional>

#include "core/text.hpp"
#include "core/text_file.hpp"
#include "scenario/spelling.hpp"
#include "scenario/yaml_tree.hpp"

namespace fabricsim {
namespace {

/// The width of a tab is unknown, so all of the usual widths that give valid YAML must give the same tree.
Entry parse_any_tab_width(std::string_view text, const Mark& file) {
  std::optional<Entry> reading;
  std::exception_ptr first_failure;
  for (const int tab_width : {2, 4, 8}) {
    const NormalizedYaml yaml = normalize_yaml(text, tab_width, file);
    if (!yaml.had_tabs) return parse_yaml(yaml, file);
    Entry entry;
    try {
      entry = parse_yaml(yaml, file);
    } catch (const LocatedError&) {
      if (!first_failure) first_failure = std::current_exception();
      continue;
    }
    if (reading && reading->to_text() != entry.to_text()) {
      Mark tab = file;
      tab.line += static_cast<int>(std::ranges::count(text.substr(0, text.find('\t')), '\n'));
      throw LocatedError(tab, "",
                         "the file is indented with both tabs and spaces, and what it says depends on how wide a tab "
                         "is; indent with spaces");
    }
    reading = std::move(entry);
  }
  if (!reading) std::rethrow_exception(first_failure);
  return std::move(*reading);
}

/// On the command line, `a：b` and `【a】` are single values.
bool is_collection(std::string_view argument) {
  const std::string plain = in_plain_signs(argument);
  return plain.find_first_of("[{") == 0 && plain.find_last_of("]}") == plain.size() - 1 &&
         plain.find_first_of(",:") != std::string::npos;
}

bool has_only_ascii(const Entry& entry) {
  return is_ascii(entry.key) && is_ascii(entry.text) && std::ranges::all_of(entry.children, has_only_ascii);
}

/// Keys and values are in ASCII, so a file in another encoding may be sound but for its comments, titles and names.
Entry parse_non_unicode(std::string bytes, const Mark& file, const std::string& cause) {
  if (bytes.find('\n') == std::string::npos) std::ranges::replace(bytes, '\r', '\n');
  const Mark whole{file.source};
  Entry entry;
  try {
    entry = parse_yaml({std::move(bytes)}, file);
  } catch (const LocatedError&) {
    throw LocatedError(whole, "", cause);
  }
  if (!entry.is_map() && file.line > 0) throw LocatedError(whole, "", cause);
  const Problem warning{.mark = whole, .message = cause, .is_warning = true};
  if (!has_only_ascii(entry)) entry.remarks = {warning};
  return entry;
}

}  // namespace

Entry load_text(const std::string& text, const std::string& source, bool has_lines) {
  const int first = has_lines ? 1 : 0;
  const Mark file{std::make_shared<std::string>(source), first, first};
  const bool is_one_value = !has_lines && !is_collection(text);
  try {
    return is_one_value ? parse_yaml({decode_text(text)}, file) : parse_any_tab_width(decode_text(text), file);
  } catch (const InputError& error) {
    return parse_non_unicode(text, file, error.what());
  }
}

Entry load_file(const std::filesystem::path& path) {
  try {
    Entry file = load_text(read_bytes(path), path.string());
    respell(file);
    return file;
  } catch (const InputError& error) {
    throw LocatedError({std::make_shared<std::string>(path.string())}, "", error.what());
  }
}

}  // namespace fabricsim
