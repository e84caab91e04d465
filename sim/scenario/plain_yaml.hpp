#pragma once

#include "scenario/document.hpp"

namespace fabricsim {

/// YAML as a parser wants it, made from YAML as it was typed. No line moves.
struct PlainYaml {
  /// From this offset in `text` to the end of its line, columns count on from this one.
  struct Shift {
    int offset;
    int column;
  };

  std::string text;
  std::vector<Shift> shifts{};
  bool had_tabs = false;

  /// The typed column, in characters from 0, of what is at this offset and column in `text`.
  int typed_column(int offset, int column) const;
};

/// Indents with spaces, and puts ASCII signs for the full-width ones that stand where YAML's own would. Titles, names
/// and comments keep theirs.
///
/// Throws LocatedError for text that is plainly past the limits, since yaml-cpp queues a whole line's tokens before it
/// hands over any.
PlainYaml to_plain_yaml(std::string_view typed, int tab_width, const Mark& file);

}  // namespace fabricsim
