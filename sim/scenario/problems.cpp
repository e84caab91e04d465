#include "scenario/problems.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_errors = 100;

/// A file in another encoding must not garble the terminal.
void mask_non_ascii(Problem& problem) {
  for (std::string* text : {&problem.key, &problem.message}) {
    std::ranges::replace_if(*text, [](char byte) { return !is_ascii({&byte, 1}); }, '?');
  }
}

}  // namespace

void Problems::add(const Problem& problem) {
  if (errors_.size() > most_errors) throw refusal();
  const std::vector<std::string> names = split(problem.key, ".");
  if (suppressed_.contains(names.front())) return;
  const Identity identity{*problem.mark.source, problem.mark.line, problem.mark.column, names.back()};
  if (problem.is_warning) {
    if (warnings_.size() < most_errors) warnings_.emplace(identity, problem);
    return;
  }
  RecordedError& recorded =
      errors_.try_emplace(identity, RecordedError{.problem = problem, .is_general = !design_}).first->second;
  if (design_) recorded.designs.insert(*design_);
}

void Problems::add_all(const LocatedError& error) {
  for (const Problem& problem : error.problems()) add(problem);
}

void Problems::add_remarks(const Entry& entry, const std::string& key) {
  for (Problem remark : entry.remarks) {
    remark.key = key;
    add(remark);
  }
  for (std::size_t index = 0; const Entry& child : entry.children) {
    if (!child.remarks.empty() || !child.children.empty()) {
      add_remarks(child, join_keys(key, entry.is_list() ? std::to_string(index) : child.key));
    }
    ++index;
  }
}

std::vector<std::string> Problems::warnings() const {
  std::vector<std::string> lines;
  lines.reserve(warnings_.size());
  for (const auto& [identity, warning] : warnings_) lines.push_back(warning.to_text());
  return lines;
}

/// Appends any warning about the same line or the whole file, as the likely cause, and the designs affected.
Problem Problems::explained(const RecordedError& recorded) const {
  Problem problem = recorded.problem;
  for (const auto& [identity, warning] : warnings_) {
    const bool is_near = warning.mark.line == 0 || warning.mark.line == problem.mark.line;
    if (is_near && *warning.mark.source == *problem.mark.source) {
      problem.message += " (" + warning.message + ")";
      if (warning.mark.line == 0) mask_non_ascii(problem);
      break;
    }
  }
  if (!recorded.is_general && recorded.designs.size() < designs_.size()) {
    problem.message += fmt::format(" (in design{} '{}')", recorded.designs.size() > 1 ? "s" : "",
                                   join({recorded.designs.begin(), recorded.designs.end()}, "', '"));
  }
  return problem;
}

LocatedError Problems::refusal() const {
  std::vector<Problem> problems;
  problems.reserve(errors_.size());
  for (const auto& [identity, recorded] : errors_) problems.push_back(explained(recorded));
  if (problems.size() > most_errors) {
    problems.back().key.clear();
    problems.back().message = fmt::format("there are more errors than these {}", most_errors);
  }
  return LocatedError(std::move(problems));
}

void Problems::throw_if_any() const {
  if (has_errors()) throw refusal();
}

}  // namespace fabricsim
