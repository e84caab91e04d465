#include "scenario/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "scenario/overlay.hpp"
#include "scenario/reader.hpp"
#include "scenario/sweep.hpp"

namespace fabricsim {
namespace {

Setting declare_typed_value(std::string& text) { return setting::text("", text, ""); }

Assignment parse_assignment(const std::string& argument) {
  const std::string source = "--set " + argument;
  const std::size_t equals = argument.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == argument.size()) {
    throw LocatedError({std::make_shared<std::string>(source)}, "",
                       "write KEY=VALUE, such as transport.qps=4; the value null removes a key");
  }
  Entry value = load_text(argument.substr(equals + 1), source, false);
  value.key_mark = value.mark;
  return {std::string(trim(argument.substr(0, equals))), value};
}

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
    if (!document_.is_map())
      throw LocatedError(document_.mark, "", "a scenario is a map with at least `topology` and `jobs`");
  }

  Scenario read(const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) take_assignment(parse_assignment(argument));
    read_study_keys();
    overlay(base_, document_, folder_);

    const Sweep sweep(scenario_.document.take("sweep"), scenario_.designs);
    scenario_.swept_keys = sweep.keys();
    scenario_.line_of_key = sweep.line_of_key();
    for (const Entry& design : designs_.children) {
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
      if (std::ranges::count(known, child.key) == 0)
        throw LocatedError(child.key_mark, child.key, "unknown key; " + suggest(child.key, known));
      if (is_study_key(child.key)) scenario_.document.put(document_.take(child.key));
    }
    designs_ = scenario_.document.take("designs");
    Entry own = scenario_.document;
    own.take("sweep");
    read_settings(own, scenario_.study.declare());
    read_designs();
  }

  void read_designs() {
    if (!designs_.is_null() && !designs_.is_map())
      throw LocatedError(designs_.mark, "designs", "this must be a map from names to overlays");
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
      const Entry* const shared = document.find("transport");
      Entry merged =
          patch_for("transport", shared != nullptr ? *shared : Entry{.type = Entry::Type::map, .mark = own->mark});
      if (merged.children.front().find("kind") == nullptr)
        overlay(merged,
                patch_for("transport.kind",
                          {.type = Entry::Type::scalar, .text = RunSettings().transport->kind, .mark = own->mark}),
                folder_);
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
      if (is_study_key(change.key))
        throw LocatedError(change.key_mark, change.key,
                           "this key is the same for the whole study, so it cannot be varied");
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

Settings Expectation::declare() {
  return {
      setting::text("metric", metric, "A column of summary.csv.").required(),
      setting::text("design", design, "Check only this design.").otherwise("all"),
      setting::text("job", job, "Check only this job.").otherwise("all"),
      setting::named("at", at, "Check only where these swept keys have these values.", declare_typed_value)
          .dotted_names(),
      setting::text("near", near, "The median over the seeds must be this, give or take `within`."),
      setting::fraction("within", within, "A share of `near`.").within(0.0, 100.0),
      setting::text("min", min, "It must be at least this."),
      setting::text("max", max, "It must be at most this."),
      setting::text("is", is, "It must be exactly this."),
      setting::word("over", over, {"seeds", "median"},
                    "Whether `min`, `max` and `is` must hold for every seed, or for their median."),
      setting::text("relative_to", relative_to, "Judge the ratio to this design, seed by seed."),
  };
}

Settings StudySettings::declare() {
  const auto expectation = [](Expectation& item) { return setting::group("", "", [&item] { return item.declare(); }); };
  return {
      setting::count("version", version, "Of the scenario format.").within(1, 1),
      setting::text("title", title, "Free text, for tables and charts.").otherwise("the file's name"),
      setting::count("seed", seed, "The first seed.").within(0, std::int64_t{1} << 53),
      setting::count("repeats", repeats, "How many seeds each design and sweep point is run with.")
          .within(1, std::int64_t{most_runs}),
      setting::named("baseline", baseline, "The swept values that `relative_throughput` is measured against.",
                     declare_typed_value)
          .dotted_names()
          .otherwise("0 for a swept loss rate"),
      setting::list("expect", expect, "Checks on the results; one that fails makes the exit status 1.", expectation),
  };
}

std::string SweptValue::plain() const {
  if (!is_numeric(quantity)) return text;
  const Value value = parse(quantity, text);
  return value == Value(never) ? "inf" : fmt::format("{:.15g}", magnitude(value));
}

std::string SweptValue::label() const { return is_numeric(quantity) ? show(quantity, parse(quantity, text)) : text; }

bool SweptValue::equals(const std::string& typed) const {
  if (!applies) return false;
  return is_numeric(quantity) ? parse(quantity, text) == parse(quantity, typed) : lower_case(text) == lower_case(typed);
}

Scenario read_scenario(Entry document, const std::filesystem::path& folder,
                       const std::vector<std::string>& assignments) {
  return ScenarioReader(std::move(document), folder).read(assignments);
}

Point read_fabric(const std::string& name, const std::vector<std::string>& assignments) {
  const std::filesystem::path path = name;
  Entry file = std::filesystem::is_regular_file(path) ? load_file(path) : Entry{};
  const bool is_scenario = file.find("topology") != nullptr;
  if (!is_scenario)
    file = Entry{.type = Entry::Type::scalar, .text = name, .mark = {std::make_shared<std::string>(name)}}.under(
        "topology");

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
