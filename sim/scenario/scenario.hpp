#pragma once

#include <set>

#include "engine/settings.hpp"
#include "scenario/document.hpp"

namespace fabricsim {

/// One entry under `expect`, as written.
struct Expectation {
  enum class Over : std::uint8_t { seeds, median };

  std::string metric;
  std::optional<std::string> design;
  std::optional<std::string> job;
  std::vector<Named<std::string>> at;
  std::optional<std::string> near;
  std::optional<double> within;
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::optional<std::string> is;
  Over over = Over::seeds;
  std::optional<std::string> relative_to;

  Settings declare();
};

/// The keys that describe the study rather than one run, apart from `designs` and `sweep`.
struct StudySettings {
  int version = 1;
  std::optional<std::string> title;
  std::int64_t seed = 1;
  int repeats = 1;
  std::vector<Named<std::string>> baseline;
  std::vector<Expectation> expect;

  Settings declare();
};

/// The value of a swept key at one point.
struct SweptValue {
  bool applies = false;  ///< A key under `designs.NAME.` does not, for the other designs.
  Quantity quantity = Quantity::text;
  std::string text{};

  /// For result files: numbers in bytes, seconds, bits per second or fractions.
  std::string plain() const;
  /// For people.
  std::string label() const;
  bool equals(const std::string& typed) const;
};

/// One design at one combination of the swept values.
struct Point {
  std::string design;
  std::vector<SweptValue> swept;      ///< By Scenario::swept_keys.
  std::vector<std::size_t> position;  ///< Along each line of `sweep`.
  Entry document;                     ///< With every overlay applied.
  RunSettings settings;
};

struct Scenario {
  Entry document;  ///< The study's own keys.
  StudySettings study;
  std::vector<std::string> designs;
  std::vector<std::string> swept_keys;
  std::vector<std::size_t> line_of_key;
  std::set<std::string> fixed_keys;  ///< Swept keys that --set has fixed.
  std::vector<Point> points;
};

inline constexpr std::size_t most_runs = 100'000;

/// `assignments` are the KEY=VALUE arguments of --set. Throws LocatedError.
Scenario read_scenario(Entry document, const std::filesystem::path& folder,
                       const std::vector<std::string>& assignments = {});

/// Only the fabric, from a scenario (before its designs), a topology file or a bundled topology's name.
Point read_fabric(const std::string& name, const std::vector<std::string>& assignments);

}  // namespace fabricsim
