#include "scenario/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "scenario/layout_check.hpp"
#include "scenario/nic_files.hpp"
#include "scenario/overlay.hpp"
#include "scenario/reader.hpp"
#include "scenario/spelling.hpp"

namespace fabricsim {
namespace {

/// The single value at a dotted key; for a map, its kind.
const Entry* word_at(const Entry& document, std::string_view key) {
  const Entry& found = document.descend(key);
  if (!key.empty()) return nullptr;
  return found.is_scalar() ? &found : found.find("kind");
}

std::vector<std::string> plain_values(const Point& point) {
  std::vector<std::string> values;
  std::ranges::transform(point.swept, std::back_inserter(values), &SweptValue::plain);
  return values;
}

bool has_steps(const Point& point) {
  return std::ranges::any_of(point.settings.jobs, [](const auto& job) {
    return match_word(job.value.job->kind, {"training", "replay", "trace"}).has_value();
  });
}

class ScenarioReader {
 public:
  ScenarioReader(Entry document, std::filesystem::path folder)
      : folder_(std::move(folder)), document_(std::move(document)) {
    if (!document_.is_map()) {
      throw LocatedError(document_.mark, "", "a scenario is a map with at least `topology` and `jobs`");
    }
    scenario_.job_files = JobFiles(folder_);
    respell(document_);
    problems_.add_remarks(document_);
    for (Entry& child : document_.children) {
      if (!is_study_key(child.key)) child.share_long_lists();
    }
  }

  Scenario read(const Overrides& overrides) {
    for (const std::string& argument : overrides.assignments) {
      problems_.attempt([&] { take_assignment(parse_assignment(argument)); });
    }
    read_study_keys();
    choose_designs(overrides.designs);
    overlay(base_, document_, folder_, problems_);

    Sweep sweep(scenario_.document.take("sweep"), scenario_.designs, problems_);
    if (scenario_.study.search.is_given()) problems_.attempt([&] { search_in_place_of(sweep, overrides); });
    scenario_.swept_keys = sweep.keys();
    scenario_.line_of_key = sweep.line_of_key();
    if (scenario_.study.baseline.empty()) baseline_ = loss_free(scenario_.swept_keys);
    const std::optional<Entry> healthy = healthy_design_left_out();
    std::erase_if(designs_.children,
                  [&](const Entry& design) { return scenario_.designs_left_out.contains(design.key); });
    std::size_t least_points = 0;
    for (const Entry& design : designs_.children) least_points += sweep.least_size(design.key, assignments_);
    check_runs(least_points);
    for (const Entry& design : designs_.children) read_points(design, sweep);
    if (healthy && !problems_.has_errors() && std::ranges::any_of(scenario_.points, has_steps)) {
      const std::size_t asked_for = scenario_.points.size();
      read_points(*healthy, sweep);
      for (Point& point : scenario_.points | std::views::drop(asked_for)) point.is_added_baseline = true;
    }

    if (problems_.has_errors()) check_layouts(first_documents_, scenario_.job_files, problems_);
    problems_.throw_if_any();
    scenario_.warnings = problems_.warnings();
    return std::move(scenario_);
  }

 private:
  /// The others' slowdowns are measured against it, and must not depend on --design.
  std::optional<Entry> healthy_design_left_out() const {
    const auto found = std::ranges::find_if(designs_.children, is_healthy_design, &Entry::key);
    const bool is_left_out = found != designs_.children.end() && scenario_.designs_left_out.contains(found->key);
    return is_left_out && !scenario_.study.search.is_given() ? std::optional(*found) : std::nullopt;
  }

  void search_in_place_of(Sweep& sweep, const Overrides& overrides) {
    const Entry& vary = *scenario_.document.find("search")->find("vary");
    for (const Entry& key : vary.children) {
      if (std::ranges::count(assignments_, key.key, &Assignment::key) > 0) {
        throw LocatedError(key.key_mark, "search.vary." + key.key, "--set fixes this key, so it cannot be varied");
      }
    }
    sweep.replace_with_search(vary, scenario_.designs, overrides.trials, problems_);
    for (const Entry& key : vary.children) scenario_.fixed_keys.insert(key.key);
  }

  void check_runs(std::size_t points) {
    if (points * static_cast<std::size_t>(scenario_.study.most_seeds()) <= most_runs) return;
    problems_.add(
        {document_.mark, "", fmt::format("designs x sweep x repeats makes over {} runs, the limit", most_runs)});
    throw problems_.refusal();
  }

  void read_points(const Entry& design, const Sweep& sweep) {
    problems_.enter_design(design.key);
    std::set<std::vector<std::string>> seen;
    std::vector<Point> baselines;
    for (const auto& [position, seeds] : sweep.positions(design.key)) {
      Point point{
          .design = design.key, .swept = {}, .position = position, .document = base_, .settings = {}, .seeds = seeds};
      problems_.attempt([&] { read_point(point, design, sweep.at(position)); });
      first_documents_.try_emplace(design.key, point.document);
      if (problems_.has_errors()) continue;
      // Where --set has fixed a swept key, its points have become one.
      if (!seen.insert(plain_values(point)).second) continue;
      if (std::optional<Point> baseline = baseline_left_out(point)) baselines.push_back(std::move(*baseline));
      scenario_.points.push_back(std::move(point));
      check_runs(scenario_.points.size());
    }
    for (Point& baseline : baselines) {
      if (seen.insert(plain_values(baseline)).second) scenario_.points.push_back(std::move(baseline));
    }
  }

  /// The point with the baseline's values in place of those that --set or a search has given it, if that is a baseline.
  std::optional<Point> baseline_left_out(const Point& point) {
    if (scenario_.fixed_keys.empty()) return std::nullopt;
    Point baseline{point.design, point.swept, point.position, point.document, {}, point.seeds, true};
    try {
      for (const auto& [key, text] : baseline_) {
        const auto column = std::ranges::find(scenario_.swept_keys, key) - scenario_.swept_keys.begin();
        if (column == std::ssize(scenario_.swept_keys)) return std::nullopt;
        SweptValue& swept = baseline.swept[static_cast<std::size_t>(column)];
        if (!swept.applies || swept.equals(text)) continue;
        if (!scenario_.fixed_keys.contains(key) || !is_numeric(swept.quantity)) return std::nullopt;
        const Assignment assignment{key, load_text(text, "baseline", false)};
        overlay(baseline.document, patch_for(*assignment.key_for(point.design), assignment.value), folder_);
        swept.text = text;
      }
      baseline.settings = read_run_settings(baseline.document, scenario_.job_files);
    } catch (const std::runtime_error&) {
      return std::nullopt;  // The rest of --set does not go with the baseline, so there is none.
    }
    return baseline;
  }

  bool is_study_key(const std::string& name) {
    return name == "designs" || name == "sweep" || find_setting(scenario_.study.declare(), name) != nullptr;
  }

  /// A study's own keys are set now. The others are kept, to be applied after each design and sweep point.
  void take_assignment(Assignment assignment) {
    problems_.add_remarks(assignment.value, assignment.key);
    const std::vector<std::string> names = split(assignment.key, ".");
    scenario_.sections_set.insert(names.front());
    if (!is_study_key(names.front()) || (names.front() == "designs" && names.size() > 2)) {
      assignments_.push_back(std::move(assignment));
      return;
    }
    // Below these maps, the rest of the key is one name, which may have dots.
    const bool is_nested = names.size() > 2 && (names.front() == "question" || names.front() == "search");
    Entry* holder = &document_;
    assignment.value.key = assignment.key;
    for (const std::string& name :
         names | std::views::take(is_nested ? 2 : std::min<std::size_t>(1, names.size() - 1))) {
      if (holder->find(name) == nullptr || !holder->find(name)->is_map()) {
        const Mark& mark = assignment.value.mark;
        holder->put({.type = Entry::Type::map, .key = name, .mark = mark, .key_mark = mark});
      }
      holder = holder->find(name);
      assignment.value.key.erase(0, name.size() + 1);
    }
    holder->put(assignment.value);
    if (assignment.value.is_null()) holder->take(assignment.value.key);
  }

  void read_study_keys() {
    RunSettings scratch;
    std::vector<std::string> known{"designs", "sweep"};
    std::ranges::transform(scratch.declare() + scenario_.study.declare(), std::back_inserter(known), &Setting::name);
    scenario_.document = {.type = Entry::Type::map, .mark = document_.mark};
    std::set<std::string> misspelt;
    for (Entry& child : std::exchange(document_.children, {})) {
      if (std::ranges::count(known, child.key) > 0) {
        (is_study_key(child.key) ? scenario_.document : document_).put(std::move(child));
        continue;
      }
      const std::optional<std::string> meant = closest(child.key, known);
      problems_.add(
          {child.key_mark, child.key,
           unknown_key_message(child, known) + (meant ? "" : "; a key that only holds anchors starts with x-")});
      if (meant) misspelt.insert(*meant);
    }
    // A misspelt key is not also reported as missing.
    for (const std::string& key : misspelt) {
      if (document_.find(key) == nullptr && !is_study_key(key)) problems_.suppress(key);
    }
    designs_ = scenario_.document.take("designs");
    Entry own = scenario_.document;
    own.take("sweep");
    problems_.attempt([&] { read_settings(own, scenario_.study.declare()); });
    baseline_ = scenario_.study.baseline;
    if (scenario_.study.max_repeats && !scenario_.study.has_auto_repeats && !scenario_.study.search.is_given()) {
      problems_.add(
          {own.find("max_repeats")->key_mark, "max_repeats", "this has no effect without `repeats: auto`", true});
    }
    read_designs();
  }

  /// A design whose value is another design's name is an alias of it, which lets a renamed design keep its old name.
  void resolve_aliases() {
    const Entry as_written = designs_;
    for (Entry& design : designs_.children) {
      const Entry* const original = design.is_scalar() ? as_written.find(design.text) : nullptr;
      if (original == nullptr || original->is_scalar()) continue;
      scenario_.aliases[design.key] = original->key;
      design.type = original->type;
      design.children = original->children;
    }
  }

  void read_designs() {
    if (!designs_.is_null() && !designs_.is_map()) {
      problems_.add({designs_.mark, "designs", "this must be a map from names to overlays"});
      designs_.children.clear();
    }
    if (designs_.children.empty()) designs_.children.push_back({.key = "default"});
    resolve_aliases();
    for (const Entry& design : designs_.children) {
      problems_.attempt([&] { check_name(design, "designs"); });
      if (!design.is_null() && !design.is_map()) {
        problems_.add({design.mark, "designs." + design.key,
                       "a design is a map of the keys that it changes, such as {transport: metaroce}"});
      }
      scenario_.designs.push_back(design.key);
    }
    for (const Assignment& assignment : assignments_) {
      problems_.attempt([&] { assignment.check_design(scenario_.designs); });
    }
  }

  void choose_designs(const std::vector<std::string>& chosen) {
    if (!chosen.empty()) scenario_.designs_left_out = {scenario_.designs.begin(), scenario_.designs.end()};
    for (const std::string& name : chosen) {
      if (std::ranges::count(scenario_.designs, name) == 0) {
        const Mark option{std::make_shared<std::string>("--design " + name)};
        problems_.add({option, "", "there is no such design; " + suggest(name, scenario_.designs)});
      }
      scenario_.designs_left_out.erase(name);
    }
  }

  void read_point(Point& point, const Entry& design, std::vector<Assignment> swept) {
    if (design.is_map()) apply(point, design);
    apply(point, swept);
    const Entry as_swept = assignments_.empty() ? Entry{} : point.document;
    apply(point, assignments_);
    if (!assignments_.empty()) note_values_replaced(design, "", as_swept, point);
    for (Assignment& assignment : swept) follow_set(assignment, point, as_swept);
    inherit_job_transports(point.document);

    Quantities quantities;
    for (const Assignment& assignment : swept) quantities[assignment.key_for(design.key).value_or("")].reset();
    point.settings = read_run_settings(point.document, scenario_.job_files, &quantities);
    for (const Assignment& assignment : swept) {
      const std::optional<std::string> key = assignment.key_for(design.key);
      const bool has_value = key && !assignment.value.is_null();
      if (has_value && !problems_.has_errors() && !quantities.at(*key)) {
        throw LocatedError(assignment.value.mark, "sweep." + assignment.key,
                           "a later overlay removes this key, so sweeping it has no effect");
      }
      point.swept.push_back({key.has_value(), has_value ? quantities.at(*key).value_or(Quantity::text) : Quantity::text,
                             key ? assignment.value.to_text() : ""});
    }
  }

  /// Such a design may no longer be what its name says. `own` is the part of it at `key`.
  void note_values_replaced(const Entry& own, const std::string& key, const Entry& before, const Point& point) {
    if (own.is_map()) {
      for (const Entry& child : own.children) note_values_replaced(child, join_keys(key, child.key), before, point);
      return;
    }
    const Entry* const was = own.is_scalar() ? word_at(before, key) : nullptr;
    const Entry* const is = was == nullptr ? nullptr : word_at(point.document, key);
    if (was == nullptr || (is != nullptr && is->text == was->text)) return;
    scenario_.designs_changed.insert(point.design);
    problems_.add(
        {own.mark, join_keys("designs." + point.design, key), "--set replaces this design's own value", true});
  }

  /// If --set overrides a swept key, directly or through a map above it, the results must show the overriding value.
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
  void inherit_job_transports(Entry& document) {
    Entry* const jobs = document.find("jobs");
    if (jobs == nullptr) return;
    for (Entry& job : jobs->children) {
      Entry* const own = job.find("transport");
      if (own == nullptr) continue;
      static const Entry usual = load_text("transport: {kind: " + RunSettings().transport->kind + "}", "the defaults");
      Entry merged = usual;
      if (const Entry* const shared = document.find("transport")) {
        overlay(merged, shared->under("transport"), folder_, problems_);
      }
      overlay(merged, own->under("transport"), folder_, problems_);
      *own = merged.take("transport");
    }
  }

  void apply(Point& point, const std::vector<Assignment>& assignments) {
    for (const Assignment& assignment : assignments) {
      if (const auto key = assignment.key_for(point.design)) apply(point, patch_for(*key, assignment.value));
    }
  }

  void apply(Point& point, Entry patch) {
    std::erase_if(patch.children, [&](const Entry& change) {
      if (!is_study_key(change.key)) return false;
      problems_.add({change.key_mark, change.key, "this key is the same for the whole study, so it cannot be varied"});
      return true;
    });
    overlay(point.document, std::move(patch), folder_, problems_);
  }

  std::filesystem::path folder_;
  Entry document_;
  Entry base_;
  Entry designs_;
  std::vector<Assignment> assignments_;
  KeyValues baseline_;
  std::map<std::string, Entry> first_documents_;  ///< By design.
  Scenario scenario_;
  Problems problems_;
};

}  // namespace

Scenario read_scenario(Entry document, const std::filesystem::path& folder, const Overrides& overrides) {
  return ScenarioReader(std::move(document), folder).read(overrides);
}

RunSettings read_run_settings(const Entry& document, const JobFiles& job_files, Quantities* quantities) {
  RunSettings settings;
  read_settings(with_nic_profiles(document), settings.declare(), quantities);
  job_files.load_into(settings, document);
  note_amendments(settings.transport->nic());
  for (Named<JobSettings>& job : settings.jobs) {
    if (job.value.transport) note_amendments(job.value.transport->nic());
  }
  return settings;
}

LocatedError explain_refusal(const Scenario& scenario, const Point& point, const InputError& error) {
  Problems problems;
  problems.enter_design(point.design);
  problems.add_all(scenario.job_files.locate(point.document, error));
  std::map<std::string, Entry> documents{{point.design, point.document}};
  for (const Point& other : scenario.points) documents.try_emplace(other.design, other.document);
  check_layouts(documents, scenario.job_files, problems);
  return problems.refusal();
}

Point read_fabric(const std::string& name, const std::vector<std::string>& assignments) {
  const std::filesystem::path path = name;
  Entry file = std::filesystem::is_regular_file(path) ? load_file(path) : Entry{};
  const bool is_scenario = file.find("topology") != nullptr;
  if (!is_scenario) {
    file = Entry{.type = Entry::Type::scalar, .text = name, .mark = {std::make_shared<std::string>(name)}}.under(
        "topology");
  }

  Problems problems;
  problems.add_remarks(file);
  Point point;
  Settings hardware = point.settings.declare();
  std::erase_if(hardware, [](const Setting& setting) {
    return !std::set<std::string>{"topology", "host", "switch", "transport"}.contains(setting.name);
  });
  std::erase_if(file.children, [&](const Entry& child) { return find_setting(hardware, child.key) == nullptr; });
  overlay(point.document, file, is_scenario ? path.parent_path() : "", problems);
  for (const std::string& argument : assignments) {
    const Assignment assignment = parse_assignment(argument);
    problems.add_remarks(assignment.value, assignment.key);
    overlay(point.document, patch_for(assignment.key, assignment.value), "", problems);
  }
  problems.attempt([&] { read_settings(with_nic_profiles(point.document), hardware); });
  problems.throw_if_any();
  return point;
}

}  // namespace fabricsim
