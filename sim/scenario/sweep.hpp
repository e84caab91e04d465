#pragma once

#include <optional>

#include "core/quantity.hpp"
#include "scenario/problems.hpp"

namespace fabricsim {

/// A dotted key and the value to give it.
struct Assignment {
  std::string key;
  Entry value;

  /// The key within this design's scenario; nothing if it is under `designs.` and another name.
  std::optional<std::string> key_for(const std::string& design) const;
  void check_design(const std::vector<std::string>& designs) const;
};

/// From an argument of --set.
Assignment parse_assignment(const std::string& argument);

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

/// The lines under `sweep`. The keys on one line move together, and the lines multiply.
class Sweep {
 public:
  /// Leaves out the lines that it finds problems with.
  Sweep(const Entry& entry, const std::vector<std::string>& designs, Problems& problems);

  std::vector<std::string> keys() const;
  std::vector<std::size_t> line_of_key() const;

  /// A lower bound on this design's combinations, taking --set to fix every swept key in the sections that it touches.
  std::size_t least_size(const std::string& design, const std::vector<Assignment>& fixing) const;
  /// Every combination for this design, as a step along each line.
  std::vector<std::vector<std::size_t>> positions(const std::string& design) const;
  /// In the order of `keys`.
  std::vector<Assignment> at(const std::vector<std::size_t>& position) const;

 private:
  using Step = std::vector<Assignment>;
  using Line = std::vector<Step>;

  static Line read_line(const Entry& entry);
  static bool applies(const Line& line, const std::string& design);

  std::vector<Line> lines_;
};

}  // namespace fabricsim
