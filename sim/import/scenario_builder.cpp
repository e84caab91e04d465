#include "import/scenario_builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "scenario/overlay.hpp"
#include "scenario/sweep.hpp"

namespace fabricsim::importing {
namespace {

void set_marks(Entry& entry, const Mark& mark) {
  entry.mark = entry.key_mark = mark;
  for (Entry& child : entry.children) set_marks(child, mark);
}

}  // namespace

void ScenarioBuilder::add(const std::string& key, Entry value, const std::string& comment) {
  const std::vector<std::string> names = split(key, ".");
  if (names.size() > 1 && !has(names.front())) document_.put(map_entry(value.mark, {}, names.front()));
  value.key = names.back();
  (names.size() > 1 ? *document_.find(names.front()) : document_).put(std::move(value));
  if (!comment.empty()) comments_[key] = comment;
}

std::string ScenarioBuilder::add_named(const std::string& section, std::string name, Entry value,
                                       const std::string& comment) {
  std::ranges::replace_if(name, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; }, '-');
  const Entry* const others = document_.find(section);
  std::string unused = name;
  for (int copy = 2; unused.empty() || (others != nullptr && others->find(unused) != nullptr); ++copy) {
    unused = fmt::format("{}-{}", name, copy);
  }
  add(join_keys(section, unused), std::move(value), comment);
  return join_keys(section, unused);
}

void ScenarioBuilder::warn(const Mark& mark, const std::string& text, const std::string& key) {
  const auto is_same = [&](const Warning& other) { return other.text == text && other.mark.source == mark.source; };
  if (std::ranges::none_of(warnings_, is_same)) warnings_.push_back({mark, text, key});
}

void ScenarioBuilder::assign(const std::string& argument) {
  const Assignment assignment = parse_assignment(argument);
  const std::string first = split(assignment.key, ".").front();
  // The keys under `sweep` and `baseline` are dotted themselves.
  const bool keeps_dots = (first == "sweep" || first == "baseline") && assignment.key.size() > first.size();
  Problems problems;
  problems.add_remarks(assignment.value, assignment.key);
  overlay(document_,
          keeps_dots ? assignment.value.under(assignment.key.substr(first.size() + 1)).under(first)
                     : patch_for(assignment.key, assignment.value),
          "", problems);
  problems.throw_if_any();

  // A map merges into what is there, unless it names a kind.
  if (assignment.value.is_map() && assignment.value.find("kind") == nullptr) return;
  const auto is_replaced = [&](const std::string& key) { return (key + ".kind.").starts_with(assignment.key + "."); };
  std::erase_if(comments_, [&](const auto& comment) { return is_replaced(comment.first); });
  std::erase_if(warnings_, [&](const Warning& warning) { return is_replaced(warning.key); });
}

Entry from_yaml(const Mark& mark, const std::string& text) {
  Entry entry = load_text(text, *mark.source, false);
  set_marks(entry, mark);
  return entry;
}

Entry text_entry(const Mark& mark, std::string text, std::string key) {
  return {.type = Entry::Type::scalar, .key = std::move(key), .text = std::move(text), .mark = mark, .key_mark = mark};
}

Entry list_entry(const Mark& mark, std::vector<Entry> items, std::string key) {
  return {
      .type = Entry::Type::list, .key = std::move(key), .children = std::move(items), .mark = mark, .key_mark = mark};
}

Entry map_entry(const Mark& mark, std::vector<Entry> members, std::string key) {
  Entry entry = list_entry(mark, std::move(members), std::move(key));
  entry.type = Entry::Type::map;
  return entry;
}

}  // namespace fabricsim::importing
