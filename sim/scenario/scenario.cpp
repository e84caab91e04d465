#include "scenario/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "scenario/overlay.hpp"
#include "scenario/reader.hpp"

namespace fabricsim {
namespace {

/// The single value at a dotted key; for a map, its kind.
const Entry* word_at(const Entry& document, std::string_view key) {
  const Entry& found = document.descend(key);
  if (!key.empty()) return nullptr;
  return found.is_scalar() ? &found : found.find("kind");
}

class ScenarioReader {
 public:
  ScenarioReader(Entry document, std::filesystem::path folder)
      : folder_(std::move(folder)), document_(std::move(document)) {
    if (!document_.is_map()) {
      throw LocatedError(document_.mark, "", "a scenario is a map with at least `topology` and `jobs`");
    }
  }

  Scenario read(const std::vector<std::string>& arguments, const std::vector<std::string>& chosen) {
    for (const std::string& argument : arguments) take_assignment(parse_assignment(argument));
    read_study_keys();
    choose_designs(chosen);
    overlay(base_, document_, folder_);

    const Sweep sweep(scenario_.document.take("sweep"), scenario_.designs);
    scenario_.swept_keys = sweep.keys();
    scenario_.line_of_key = sweep.line_of_key();
    for (const Entry& design : designs_.children) {
      if (scenario_.designs_left_out.contains(design.key)) continue;
      std::set<std::vector<std::string>> seen;
      for (const std::vector<std::size_t>& position : sweep.positions(design.key)) {
        Point point = read_point(design, sweep, position);
        // Where --set has fixed a swept key, its points have become one.
        std::vector<std::string> values;
        std::ranges::transform(point.swept, std::back_inserter(values), &SweptValue::plain);
        if (seen.insert(values).second) scenario_.points.push_back(std::move(point));
        if (scenario_.points.size() * static_cast<std::size_t>(scenario_.study.repeats) > most_runs) {
          throw LocatedError(document_.mark, "",
                             fmt::format("designs x sweep x repeats makes over {} runs, the limit", most_runs));
        }
      }
    }
    return std::move(scenario_);
  }

 private:
  bool is_study_key(const std::string& name) {
    return name == "designs" || name == "sweep" || find_setting(scenario_.study.declare(), name) != nullptr;
  }

  /// A study's own keys change at once. The others wait until the designs and the sweep have had their turn.
  void take_assignment(Assignment assignment) {
    const std::vector<std::string> names = split(assignment.key, ".");
    if (!is_study_key(names.front()) || (names.front() == "designs" && names.size() > 2)) {
      assignments_.push_back(std::move(assignment));
      return;
    }
    Entry* holder = &document_;
    assignment.value.key = names.front();
    if (names.size() > 1) {
      if (document_.find(names.front()) == nullptr || !document_.find(names.front())->is_map()) {
        document_.put({.type = Entry::Type::map,
                       .key = names.front(),
                       .mark = assignment.value.mark,
                       .key_mark = assignment.value.mark});
      }
      holder = document_.find(names.front());
      assignment.value.key = assignment.key.substr(names.front().size() + 1);
    }
    holder->put(assignment.value);
    if (assignment.value.is_null()) holder->take(assignment.value.key);
  }

  void read_study_keys() {
    RunSettings scratch;
    std::vector<std::string> known{"designs", "sweep"};
    std::ranges::transform(scratch.declare() + scenario_.study.declare(), std::back_inserter(known), &Setting::name);
    scenario_.document = {.type = Entry::Type::map, .mark = document_.mark};
    for (const Entry& child : std::vector(document_.children)) {
      if (std::ranges::count(known, child.key) == 0) {
        throw LocatedError(child.key_mark, child.key, "unknown key; " + suggest(child.key, known));
      }
      if (is_study_key(child.key)) scenario_.document.put(document_.take(child.key));
    }
    designs_ = scenario_.document.take("designs");
    Entry own = scenario_.document;
    own.take("sweep");
    read_settings(own, scenario_.study.declare());
    read_designs();
  }

  void read_designs() {
    if (!designs_.is_null() && !designs_.is_map()) {
      throw LocatedError(designs_.mark, "designs", "this must be a map from names to overlays");
    }
    if (designs_.children.empty()) designs_.children.push_back({.key = "default"});
    for (const Entry& design : designs_.children) {
      check_name(design, "designs");
      if (!design.is_null() && !design.is_map()) {
        throw LocatedError(design.mark, "designs." + design.key,
                           "a design is a map of the keys that it changes, such as {transport: metaroce}");
      }
      scenario_.designs.push_back(design.key);
    }
    for (const Assignment& assignment : assignments_) assignment.check_design(scenario_.designs);
  }

  void choose_designs(const std::vector<std::string>& chosen) {
    if (!chosen.empty()) scenario_.designs_left_out = {scenario_.designs.begin(), scenario_.designs.end()};
    for (const std::string& name : chosen) {
      if (std::ranges::count(scenario_.designs, name) == 0) {
        throw LocatedError({std::make_shared<std::string>("--design " + name)}, "",
                           "there is no such design; " + suggest(name, scenario_.designs));
      }
      scenario_.designs_left_out.erase(name);
    }
  }

  Point read_point(const Entry& design, const Sweep& sweep, const std::vector<std::size_t>& position) {
    Point point{.design = design.key, .swept = {}, .position = position, .document = base_, .settings = {}};
    if (design.is_map()) apply(point, design);
    std::vector<Assignment> swept = sweep.at(position);
    apply(point, swept);
    const Entry as_swept = swept.empty() || assignments_.empty() ? Entry{} : point.document;
    apply(point, assignments_);
    for (Assignment& assignment : swept) follow_set(assignment, point, as_swept);
    inherit_job_transports(point.document);

    Quantities quantities;
    try {
      read_settings(point.document, point.settings.declare(), swept.empty() ? nullptr : &quantities);
    } catch (const LocatedError& error) {
      throw designs_.children.size() > 1 ? error.in_design(design.key) : error;
    }
    for (const Assignment& assignment : swept) {
      const std::optional<std::string> key = assignment.key_for(design.key);
      const bool has_value = key && !assignment.value.is_null();
      if (has_value && !quantities.contains(*key)) {
        throw LocatedError(assignment.value.mark, "sweep." + assignment.key,
                           "a later overlay removes this key, so sweeping it has no effect");
      }
      point.swept.push_back(
          {key.has_value(), has_value ? quantities.at(*key) : Quantity::text, key ? assignment.value.to_text() : ""});
    }
    return point;
  }

  /// A swept key's column must say what was simulated, however --set spelt its change to it.
  void follow_set(Assignment& swept, const Point& point, const Entry& as_swept) {
    const std::optional<std::string> key = swept.key_for(point.design);
    if (!key || assignments_.empty()) return;
    const Entry* const before = word_at(as_swept, *key);
    const Entry* fixed = word_at(point.document, *key);
    if (before != nullptr && fixed != nullptr && before->text == fixed->text) fixed = nullptr;
    for (const Assignment& assignment : assignments_) {
      if (assignment.key_for(point.design) == key && !assignment.value.is_map()) fixed = &assignment.value;
    }
    if (fixed == nullptr) return;
    swept.value = *fixed;
    scenario_.fixed_keys.insert(swept.key);
  }

  /// A job's own transport is an overlay on the scenario's.
  void inherit_job_transports(Entry& document) const {
    Entry* const jobs = document.find("jobs");
    if (jobs == nullptr) return;
    for (Entry& job : jobs->children) {
      Entry* const own = job.find("transport");
      if (own == nullptr) continue;
      Entry merged = load_text("transport: {kind: " + RunSettings().transport->kind + "}", "the defaults");
      if (const Entry* const shared = document.find("transport")) overlay(merged, shared->under("transport"), folder_);
      overlay(merged, own->under("transport"), folder_);
      *own = merged.take("transport");
    }
  }

  void apply(Point& point, const std::vector<Assignment>& assignments) {
    for (const Assignment& assignment : assignments) {
      if (const auto key = assignment.key_for(point.design)) apply(point, patch_for(*key, assignment.value));
    }
  }

  void apply(Point& point, const Entry& patch) {
    for (const Entry& change : patch.children) {
      if (is_study_key(change.key)) {
        throw LocatedError(change.key_mark, change.key,
                           "this key is the same for the whole study, so it cannot be varied");
      }
    }
    overlay(point.document, patch, folder_);
  }

  std::filesystem::path folder_;
  Entry document_;
  Entry base_;
  Entry designs_;
  std::vector<Assignment> assignments_;
  Scenario scenario_;
};

}  // namespace

Scenario read_scenario(Entry document, const std::filesystem::path& folder, const std::vector<std::string>& assignments,
                       const std::vector<std::string>& chosen) {
  return ScenarioReader(std::move(document), folder).read(assignments, chosen);
}

Point read_fabric(const std::string& name, const std::vector<std::string>& assignments) {
  const std::filesystem::path path = name;
  Entry file = std::filesystem::is_regular_file(path) ? load_file(path) : Entry{};
  const bool is_scenario = file.find("topology") != nullptr;
  if (!is_scenario) {
    file = Entry{.type = Entry::Type::scalar, .text = name, .mark = {std::make_shared<std::string>(name)}}.under(
        "topology");
  }

  Point point;
  Settings hardware = point.settings.declare();
  std::erase_if(hardware, [](const Setting& setting) {
    return !std::set<std::string>{"topology", "host", "switch", "transport"}.contains(setting.name);
  });
  std::erase_if(file.children, [&](const Entry& child) { return find_setting(hardware, child.key) == nullptr; });
  overlay(point.document, file, is_scenario ? path.parent_path() : "");
  for (const std::string& argument : assignments) {
    const Assignment assignment = parse_assignment(argument);
    overlay(point.document, patch_for(assignment.key, assignment.value), "");
  }
  read_settings(point.document, hardware);
  return point;
}

}  // namespace fabricsim
