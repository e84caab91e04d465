#include "scenario/yaml_writer.hpp"

#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/text.hpp"

namespace fabricsim {
namespace {

void emit_scalar(YAML::Emitter& out, const std::string& text) {
  // The emitter leaves these bare, but we read full-width signs as punctuation, and yaml-cpp a leading ? or : too.
  if (in_ascii_forms(text) != text || text.find_first_of("?:") == 0) out << YAML::DoubleQuoted;
  out << text;
}

void emit_inline(YAML::Emitter& out, const Entry& entry) {
  if (entry.is_null()) {
    out << YAML::LowerNull << YAML::Null;
  } else if (entry.is_scalar()) {
    emit_scalar(out, entry.text);
  } else {
    out << YAML::Flow << (entry.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (const Entry& child : entry.items()) {
      if (entry.is_map()) emit_scalar(out, child.key);
      emit_inline(out, child);
    }
    out << (entry.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

bool holds_list_of_maps(const Entry& entry) {
  return std::ranges::any_of(entry.items(), [&](const Entry& child) {
    return (entry.is_list() && child.is_map()) || holds_list_of_maps(child);
  });
}

/// A list's items take a line each, however long, so that they read as a table.
bool is_inline(const Entry& entry, bool is_item, std::size_t indent, const YamlStyle& style) {
  if (entry.items().empty()) return true;
  if (entry.items().size() > yaml_line_width || holds_list_of_maps(entry)) return false;
  return is_item || ((entry.is_list() || style.has_inline_maps) &&
                     indent + entry.key.size() + 2 + entry.to_text().size() <= yaml_line_width);
}

void emit_block(YAML::Emitter& out, const Entry& entry, const std::string& key, std::size_t indent,
                const YamlStyle& style) {
  out << (entry.is_map() ? YAML::BeginMap : YAML::BeginSeq);
  for (std::size_t index = 0; const Entry& child : entry.items()) {
    const std::string own_key = join_keys(key, entry.is_map() ? child.key : std::to_string(index++));
    if (entry.is_map()) emit_scalar(out, child.key);
    if (!is_inline(child, entry.is_list(), indent, style)) {
      emit_block(out, child, own_key, indent + 2, style);
      continue;
    }
    emit_inline(out, child);
    if (entry.is_list() && style.comments.contains(own_key)) out << YAML::Comment(style.comments.at(own_key));
  }
  out << (entry.is_map() ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string Entry::to_text() const {
  if (is_null() || is_scalar()) return text;
  YAML::Emitter out;
  emit_inline(out, *this);
  return {out.c_str(), out.size()};
}

std::string to_yaml(const Entry& member, const YamlStyle& style, const std::string& parent) {
  YAML::Emitter out;
  out.SetPreCommentIndent(1);
  emit_block(out, member.under(member.key), parent, style.indent, style);
  const std::string margin(style.indent, ' ');
  return margin + boost::replace_all_copy(std::string(out.c_str(), out.size()), "\n", "\n" + margin) + "\n";
}

}  // namespace fabricsim
