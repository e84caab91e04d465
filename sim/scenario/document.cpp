#include "scenario/document.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"

namespace fabricsim {
namespace {

constexpr Bytes largest_file = 32 * MiB;
constexpr std::size_t most_entries = 2'000'000;
constexpr int deepest_nesting = 32;

std::string describe(const Mark& mark, const std::string& key, const std::string& message) {
  const std::string place = *mark.source + (mark.line > 0 ? fmt::format(":{}:{}", mark.line, mark.column) : "");
  return fmt::format("{}: {}{}", place, key.empty() ? "" : key + ": ", message);
}

const Mark& locate(const Entry& root, std::string_view key) {
  const Entry& found = root.descend(key);
  return found.is_scalar() || !found.key_mark.source ? found.mark : found.key_mark;
}

/// What most likely upset the parser, if it is something that editors and chat windows slip in unseen.
std::string likely_cause(const std::string& text) {
  for (const auto& [sign, cause] : {std::pair("\n\t", "a line is indented with a tab; use spaces"),
                                    {"\u00A0", "the file has a non-breaking space; use plain ones"},
                                    {"```", "the file has Markdown's ``` lines; remove them"},
                                    {"\uFF1A", "the file has a full-width colon; use a plain one, and a space"},
                                    {"\uFF0C", "the file has a full-width comma; use a plain one"}}) {
    if (text.find(sign) != std::string::npos) return fmt::format(" ({})", cause);
  }
  return "";
}

/// YAML allows a lone CR to end a line, but yaml-cpp does not. UTF-16, which has NULs, is left alone.
std::string with_line_feeds(std::string text) {
  if (text.find_first_of(std::string("\n\0", 2)) == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

/// Copies yaml-cpp's graph into a tree, expanding aliases and merge keys within limits.
class Converter {
 public:
  Converter(const std::string& source, bool has_lines)
      : source_(std::make_shared<std::string>(source)), has_lines_(has_lines) {}

  Mark mark(const YAML::Mark& at) const {
    return has_lines_ ? Mark{source_, std::max(1, at.line + 1), std::max(1, at.column + 1)} : Mark{source_};
  }

  Entry convert(const YAML::Node& node, int depth = 0) {
    Entry entry{.mark = mark(node.Mark())};
    if (depth > deepest_nesting) {
      throw LocatedError(entry.mark, "", fmt::format("this is nested more than {} deep", deepest_nesting));
    }
    if (++entries_ > most_entries) {
      throw LocatedError(entry.mark, "",
                         fmt::format("with its aliases expanded, the file has over {} values", most_entries));
    }
    if (node.IsScalar()) {
      entry.type = Entry::Type::scalar;
      entry.text = node.Scalar();
    } else if (node.IsSequence()) {
      entry.type = Entry::Type::list;
      for (const YAML::Node& item : node) entry.children.push_back(convert(item, depth + 1));
    } else if (node.IsMap()) {
      entry.type = Entry::Type::map;
      convert_members(node, entry, depth + 1);
    }
    return entry;
  }

 private:
  void convert_members(const YAML::Node& node, Entry& map, int depth) {
    std::set<std::string> keys;
    for (const auto& member : node) {
      const Mark key_mark = mark(member.first.Mark());
      if (!member.first.IsScalar()) throw LocatedError(key_mark, "", "a key must be plain text");
      const std::string& key = member.first.Scalar();
      if (!keys.insert(key).second) throw LocatedError(key_mark, key, "duplicate key; give it once");
      Entry& child = map.children.emplace_back(convert(member.second, depth));
      child.key = key;
      child.key_mark = key_mark;
      if (child.is_null()) child.mark = key_mark;
    }

    const Entry merged = map.take("<<");
    if (merged.is_null()) return;
    for (const Entry& base : merged.is_list() ? merged.children : std::vector{merged}) {
      if (!base.is_map()) throw LocatedError(merged.key_mark, "<<", "only maps can be merged");
      std::ranges::copy_if(base.children, std::back_inserter(map.children),
                           [&](const Entry& child) { return keys.insert(child.key).second; });
    }
  }

  std::shared_ptr<const std::string> source_;
  bool has_lines_;
  std::size_t entries_ = 0;
};

}  // namespace

const Entry* Entry::find(const std::string& name) const {
  const auto found = std::ranges::find(children, name, &Entry::key);
  return found == children.end() ? nullptr : &*found;
}

Entry* Entry::find(const std::string& name) { return const_cast<Entry*>(std::as_const(*this).find(name)); }

const Entry& Entry::descend(std::string_view& dotted_key) const {
  for (std::size_t index = 0; index < children.size(); ++index) {
    const std::string name = is_list() ? std::to_string(index) : children[index].key;
    if (dotted_key != name && !dotted_key.starts_with(name + ".")) continue;
    dotted_key.remove_prefix(std::min(dotted_key.size(), name.size() + 1));
    return dotted_key.empty() ? children[index] : children[index].descend(dotted_key);
  }
  return *this;
}

void Entry::put(Entry child) {
  Entry* const existing = find(child.key);
  (existing != nullptr ? *existing : children.emplace_back()) = std::move(child);
}

Entry Entry::take(const std::string& name) {
  const auto found = std::ranges::find(children, name, &Entry::key);
  if (found == children.end()) return {.key = name, .mark = mark, .key_mark = mark};
  Entry taken = std::move(*found);
  children.erase(found);
  return taken;
}

Entry Entry::under(const std::string& name) const {
  Entry map{.type = Type::map, .key = key, .children = {*this}, .mark = mark, .key_mark = key_mark};
  map.children.front().key = name;
  if (!key_mark.source) map.key_mark = map.children.front().key_mark = mark;
  return map;
}

std::string Entry::to_text() const {
  if (is_null() || is_scalar()) return text;
  std::vector<std::string> parts;
  parts.reserve(children.size());
  for (const Entry& child : children) parts.push_back((is_map() ? child.key + ": " : "") + child.to_text());
  return is_map() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

LocatedError::LocatedError(const Mark& mark, const std::string& key, const std::string& message)
    : std::runtime_error(describe(mark, key, message)) {}

LocatedError::LocatedError(const Entry& root, const InputError& error)
    : LocatedError(locate(root, error.key()), error.key(), error.what()) {}

Entry load_file(const std::filesystem::path& path) {
  const Mark whole{std::make_shared<std::string>(path.string())};
  std::ifstream file(path, std::ios::binary);
  if (!file) throw LocatedError(whole, "", fmt::format("cannot read this file: {}", std::strerror(errno)));
  if (std::filesystem::is_directory(path)) throw LocatedError(whole, "", "this is a folder; a YAML file is needed");
  std::string text;
  for (std::array<char, 65536> block{}; file.read(block.data(), block.size()).gcount() > 0;) {
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (std::ssize(text) > largest_file) {
      throw LocatedError(whole, "", fmt::format("the file is over {} MiB, the limit", largest_file / MiB));
    }
  }
  return load_text(text, path.string());
}

Entry load_text(const std::string& text, const std::string& source, bool has_lines) {
  Converter converter(source, has_lines);
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(with_line_feeds(text));
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) {
      throw LocatedError(converter.mark(documents[1].Mark()), "", "a second YAML document starts here; give only one");
    }
    return converter.convert(documents.empty() ? YAML::Node() : documents.front());
  } catch (const YAML::Exception& error) {
    throw LocatedError(converter.mark(error.mark), "", "this is not valid YAML: " + error.msg + likely_cause(text));
  }
}

}  // namespace fabricsim
