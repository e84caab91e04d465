#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "scenario/document.hpp"

namespace fabricsim {

/// Collects a scenario's errors and warnings, so that they are reported together and without duplicates.
class Problems {
 public:
  /// Throws LocatedError once there are over 100 errors.
  void add(const Problem& problem);
  void add_all(const LocatedError& error);
  /// Adds the `remarks` of this entry and of all below it.
  void add_remarks(const Entry& entry, const std::string& key = "");

  /// Runs `action`, adds the LocatedError that it may throw, and says whether it succeeded.
  template <class Action>
  bool attempt(Action&& action) {
    try {
      std::forward<Action>(action)();
      return true;
    } catch (const LocatedError& error) {
      add_all(error);
      return false;
    }
  }

  /// What is added from now on was met in this design. A problem that only some designs have says which.
  void enter_design(const std::string& name) { design_ = *designs_.insert(name).first; }
  /// Ignores later problems under this top-level key, which would only be consequences of one already added.
  void suppress(const std::string& key) { suppressed_.insert(key); }

  bool has_errors() const { return !errors_.empty(); }
  std::vector<std::string> warnings() const;
  /// The errors, in the order of their lines.
  LocatedError refusal() const;
  void throw_if_any() const;

 private:
  /// A value's place and own key, which stay the same wherever an alias or an overlay puts it.
  using Identity = std::tuple<std::string, int, int, std::string>;
  struct RecordedError {
    Problem problem;
    std::set<std::string> designs{};
    bool is_general = false;
  };

  Problem explained(const RecordedError& recorded) const;

  std::map<Identity, RecordedError> errors_;
  std::map<Identity, Problem> warnings_;
  std::set<std::string> designs_;
  std::optional<std::string> design_;
  std::set<std::string> suppressed_;
};

}  // namespace fabricsim
