#pragma once

#include <set>

#include "core/text.hpp"
#include "experiment/settings.hpp"
#include "scenario/job_files.hpp"
#include "scenario/reader.hpp"
#include "scenario/study_settings.hpp"
#include "scenario/sweep.hpp"

namespace fabricsim {

/// One design at one combination of the swept values.
struct Point {
  std::string design;
  std::vector<SweptValue> swept;      ///< By Scenario::swept_keys.
  std::vector<std::size_t> position;  ///< Along each line of `sweep`.
  Entry document;                     ///< With every overlay applied.
  RunSettings settings;
  std::optional<int> seeds{};  ///< If a search has chosen how many.
  /// The scenario does not ask for it, but other points are measured against it.
  bool is_added_baseline = false;
};

/// Whether it is the one that the others' training steps are measured against.
inline bool is_healthy_design(const std::string& name) { return lower_case(name) == "healthy" || name == "健康"; }

/// What the command line changes in a scenario.
struct Overrides {
  std::vector<std::string> assignments{};  ///< The KEY=VALUE arguments of --set.
  std::vector<std::string> designs{};      ///< Those to keep, if not all.
  SearchTrials trials{};
};

struct Scenario {
  Entry document;  ///< The study's own keys.
  StudySettings study;
  std::vector<std::string> designs;  ///< All of them, chosen or not.
  std::set<std::string> designs_left_out;
  std::map<std::string, std::string> aliases;  ///< Designs that are only another name for one.
  std::vector<std::string> swept_keys;
  std::vector<std::size_t> line_of_key;
  std::set<std::string> fixed_keys;       ///< Swept keys that --set has fixed, or that a search varies.
  std::set<std::string> sections_set;     ///< The top-level keys that --set has changed.
  std::set<std::string> designs_changed;  ///< Those in which --set has replaced one of their own values.
  std::vector<Point> points;
  JobFiles job_files;
  std::vector<std::string> warnings;  ///< About how the files are written.
};

/// Throws LocatedError, with all that is wrong.
Scenario read_scenario(Entry document, const std::filesystem::path& folder, const Overrides& overrides = {});

/// From a point's document, with the NICs' profiles and the files of flows filled in. Throws LocatedError.
RunSettings read_run_settings(const Entry& document, const JobFiles& job_files, Quantities* quantities = nullptr);

/// An error from preparing one point, together with the layout errors of every design.
LocatedError explain_refusal(const Scenario& scenario, const Point& point, const InputError& error);

/// Only the fabric, from a scenario (before its designs), a topology file or a bundled topology's name.
Point read_fabric(const std::string& name, const std::vector<std::string>& assignments);

}  // namespace fabricsim
