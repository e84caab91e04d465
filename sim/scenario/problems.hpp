#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "scenario/document.hpp"

namespace fabricsim {

/// Gathers what is wrong with a scenario, so that the user hears of it all at once and of each thing once.
class Problems {
 public:
  /// Throws once there are more than anyone would read.
  void add(const Problem& problem);
  void add_all(const LocatedError& error);
  /// Those that loading left on this entry and all that it holds.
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
  /// Whatever else is wrong under this top-level key follows from what has been said.
  void excuse(const std::string& key) { excused_.insert(key); }

  bool has_errors() const { return !errors_.empty(); }
  std::vector<std::string> warnings() const;
  /// The errors, in the order of their lines.
  LocatedError refusal() const;
  void throw_if_any() const;

 private:
  /// A value's place and own key, which stay the same wherever an alias or an overlay puts it.
  using Identity = std::tuple<std::string, int, int, std::string>;
  struct Finding {
    Problem problem;
    std::set<std::string> designs{};
    bool is_general = false;
  };

  Problem explained(const Finding& finding) const;

  std::map<Identity, Finding> errors_;
  std::map<Identity, Problem> warnings_;
  std::set<std::string> designs_;
  std::optional<std::string> design_;
  std::set<std::string> excused_;
};

}  // namespace fabricsim
