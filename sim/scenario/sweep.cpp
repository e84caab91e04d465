#include "scenario/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "scenario/spelling.hpp"
#include "scenario/study_settings.hpp"

namespace fabricsim {
namespace {

constexpr std::string_view designs_prefix = "designs.";

}  // namespace

std::optional<std::string> Assignment::key_for(const std::string& design) const {
  if (!key.starts_with(designs_prefix)) return key;
  const std::string own = std::string(designs_prefix) + design + ".";
  return key.starts_with(own) ? std::optional(key.substr(own.size())) : std::nullopt;
}

void Assignment::check_design(const std::vector<std::string>& designs) const {
  if (std::ranges::any_of(designs, [&](const std::string& design) { return key_for(design).has_value(); })) return;
  const std::string name = split(key, ".").at(1);
  throw LocatedError(
      value.key_mark, key,
      fmt::format("this must be designs.NAME.KEY, with the name of a design; {}", suggest(name, designs)));
}

Assignment parse_assignment(const std::string& argument) {
  const std::string source = "--set " + argument;
  const std::string_view sign = argument.find('=') != std::string::npos ? "=" : "＝";
  const std::size_t equals = argument.find(sign);
  if (equals == 0 || equals == std::string::npos || equals + sign.size() == argument.size()) {
    throw LocatedError({std::make_shared<std::string>(source)}, "",
                       "write KEY=VALUE, such as transport.qps=4; the value null removes a key");
  }
  Assignment assignment{argument.substr(0, equals), load_text(argument.substr(equals + sign.size()), source, false)};
  assignment.value.key_mark = assignment.value.mark;
  respell(assignment.key, assignment.value);
  return assignment;
}

std::string SweptValue::plain() const {
  if (!is_numeric(quantity)) return text;
  const Value value = parse(quantity, text);
  return value == Value(never) ? "inf" : fmt::format("{:.15g}", magnitude(value));
}

std::string SweptValue::label() const { return is_numeric(quantity) ? show(quantity, parse(quantity, text)) : text; }

bool SweptValue::equals(const std::string& typed) const {
  if (!applies) return false;
  return is_numeric(quantity) ? parse(quantity, text) == parse(quantity, typed)
                              : plain_spelling(text) == plain_spelling(typed);
}

Sweep::Sweep(const Entry& entry, const std::vector<std::string>& designs, Problems& problems) {
  if (!entry.is_null() && !entry.is_map()) {
    problems.add({entry.mark, "sweep", "this must be a map from dotted keys to lists of values"});
    return;
  }
  std::set<std::string> seen;
  std::size_t combinations = 1;
  for (const Entry& child : entry.children) {
    problems.attempt([&] {
      Line line = read_line(child);
      for (const Assignment& assignment : line.front()) {
        assignment.check_design(designs);
        if (!seen.insert(assignment.key).second) {
          throw LocatedError(child.key_mark, "sweep." + assignment.key, "this key is swept twice");
        }
      }
      combinations *= line.size();
      lines_.push_back(std::move(line));
    });
    if (combinations > most_runs) {
      problems.add({child.key_mark, "sweep", fmt::format("this makes over {} runs, the limit", most_runs)});
      throw problems.refusal();
    }
  }
}

bool Sweep::applies(const Line& line, const std::string& design) {
  return std::ranges::any_of(line.front(),
                             [&](const Assignment& member) { return member.key_for(design).has_value(); });
}

std::size_t Sweep::least_size(const std::string& design, const std::vector<Assignment>& fixing) const {
  const auto section = [&](const Assignment& one) { return split(one.key_for(design).value_or(""), ".").front(); };
  const auto may_be_fixed = [&](const Assignment& swept) {
    return std::ranges::count(fixing, section(swept), section) > 0;
  };
  std::size_t size = 1;
  for (const Line& line : lines_) {
    if (applies(line, design) && std::ranges::none_of(line.front(), may_be_fixed)) size *= line.size();
  }
  return size;
}

Sweep::Line Sweep::read_line(const Entry& entry) {
  const std::string place = "sweep." + entry.key;
  if (!entry.is_list() || entry.children.empty()) {
    throw LocatedError(entry.mark, place, "a list of values is needed, such as [0, 0.1%, 1%]");
  }
  const std::vector<std::string> keys = split(entry.key, ",");
  Line line;
  for (const Entry& item : entry.children) {
    if (keys.size() > 1 && (!item.is_list() || item.children.size() != keys.size())) {
      throw LocatedError(item.mark, place,
                         fmt::format("each step needs a list of {} values, one for each key", keys.size()));
    }
    Step& step = line.emplace_back();
    for (std::size_t index = 0; index < keys.size(); ++index) {
      step.push_back({keys[index], keys.size() == 1 ? item : item.children[index]});
      step.back().value.key_mark = entry.key_mark;
    }
  }
  return line;
}

std::vector<std::string> Sweep::keys() const {
  std::vector<std::string> all;
  for (const Line& line : lines_) std::ranges::transform(line.front(), std::back_inserter(all), &Assignment::key);
  return all;
}

std::vector<std::size_t> Sweep::line_of_key() const {
  std::vector<std::size_t> all;
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    all.insert(all.end(), lines_[index].front().size(), index);
  }
  return all;
}

std::vector<std::vector<std::size_t>> Sweep::positions(const std::string& design) const {
  std::vector<std::vector<std::size_t>> all(1);
  for (const Line& line : lines_) {
    const std::size_t steps = applies(line, design) ? line.size() : 1;
    std::vector<std::vector<std::size_t>> longer;
    for (const std::vector<std::size_t>& start : all) {
      for (std::size_t step = 0; step < steps; ++step) longer.emplace_back(start).push_back(step);
    }
    all = std::move(longer);
  }
  return all;
}

std::vector<Assignment> Sweep::at(const std::vector<std::size_t>& position) const {
  std::vector<Assignment> all;
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    std::ranges::copy(lines_[index][position[index]], std::back_inserter(all));
  }
  return all;
}

}  // namespace fabricsim
