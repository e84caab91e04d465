#include "scenario/problems.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace fabricsim {
namespace {

constexpr std::size_t most_errors = 100;

/// A file in another encoding must not garble the terminal.
void mask_foreign_bytes(Problem& problem) {
  for (std::string* text : {&problem.key, &problem.message}) {
    std::ranges::replace_if(*text, [](char byte) { return !is_ascii({&byte, 1}); }, '?');
  }
}

}  // namespace

void Problems::add(const Problem& problem) {
  if (errors_.size() > most_errors) throw refusal();
  const std::vector<std::string> names = split(problem.key, ".");
  if (excused_.contains(names.front())) return;
  const Identity identity{*problem.mark.source, problem.mark.line, problem.mark.column, names.back()};
  if (problem.is_warning) {
    if (warnings_.size() < most_errors) warnings_.emplace(identity, problem);
    return;
  }
  Finding& finding = errors_.try_emplace(identity, Finding{.problem = problem, .is_general = !design_}).first->second;
  if (design_) finding.designs.insert(*design_);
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

/// With any warning about its line or its whole file, which is then the likely cause.
Problem Problems::explained(const Finding& finding) const {
  Problem problem = finding.problem;
  for (const auto& [identity, warning] : warnings_) {
    const bool is_near = warning.mark.line == 0 || warning.mark.line == problem.mark.line;
    if (is_near && *warning.mark.source == *problem.mark.source) {
      problem.message += " (" + warning.message + ")";
      if (warning.mark.line == 0) mask_foreign_bytes(problem);
      break;
    }
  }
  if (!finding.is_general && finding.designs.size() < designs_.size()) {
    problem.message += fmt::format(" (in design{} '{}')", finding.designs.size() > 1 ? "s" : "",
                                   join({finding.designs.begin(), finding.designs.end()}, "', '"));
  }
  return problem;
}

LocatedError Problems::refusal() const {
  std::vector<Problem> problems;
  problems.reserve(errors_.size());
  for (const auto& [identity, finding] : errors_) problems.push_back(explained(finding));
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
