#include "scenario/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace fabricsim {
namespace {

/// The terminal's `error: ` comes before the first.
std::string one_to_a_line(const std::vector<Problem>& problems) {
  std::vector<std::string> lines;
  std::ranges::transform(problems, std::back_inserter(lines), &Problem::to_text);
  return join(lines, "\nerror: ");
}

const Mark& locate(const Entry& root, std::string_view key) {
  const Entry& found = root.descend(key);
  return found.is_scalar() || !found.key_mark.source ? found.mark : found.key_mark;
}

}  // namespace

std::string Problem::to_text() const {
  const std::string place = *mark.source + (mark.line > 0 ? fmt::format(":{}:{}", mark.line, mark.column) : "");
  return fmt::format("{}: {}{}", place, key.empty() ? "" : key + ": ", message);
}

void Entry::share_long_lists() {
  constexpr std::size_t long_list = 64;
  if (is_list() && children.size() > long_list) {
    shared_items = std::make_shared<const std::vector<Entry>>(std::exchange(children, {}));
  }
  for (Entry& child : children) child.share_long_lists();
}

void Entry::note_duplicate(const Entry& again) {
  const std::string first = key_mark.line > 0 ? fmt::format(", first given on line {}", key_mark.line) : "";
  remarks.push_back({.mark = again.key_mark, .message = fmt::format("duplicate key{}; give it once", first)});
}

const Entry* Entry::find(const std::string& name) const {
  const auto found = std::ranges::find(children, name, &Entry::key);
  return found == children.end() ? nullptr : &*found;
}

Entry* Entry::find(const std::string& name) { return const_cast<Entry*>(std::as_const(*this).find(name)); }

const Entry& Entry::descend(std::string_view& dotted_key) const {
  for (std::size_t index = 0; index < items().size(); ++index) {
    const Entry& child = items()[index];
    const std::string name = is_list() ? std::to_string(index) : child.key;
    if (dotted_key != name && !dotted_key.starts_with(name + ".")) continue;
    dotted_key.remove_prefix(std::min(dotted_key.size(), name.size() + 1));
    return dotted_key.empty() ? child : child.descend(dotted_key);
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

LocatedError::LocatedError(std::vector<Problem> problems)
    : std::runtime_error(one_to_a_line(problems)), problems_(std::move(problems)) {}

LocatedError::LocatedError(const Mark& mark, const std::string& key, const std::string& message)
    : LocatedError(std::vector{Problem{mark, key, message}}) {}

LocatedError::LocatedError(const Entry& root, const InputError& error)
    : LocatedError(locate(root, error.key()), error.key(), error.what()) {}

LocatedError LocatedError::in_design(const std::string& name) const {
  std::vector<Problem> problems = problems_;
  for (Problem& problem : problems) problem.message += " (in design '" + name + "')";
  return LocatedError(std::move(problems));
}

}  // namespace fabricsim
